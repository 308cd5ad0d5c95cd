; int twice(int *in, int *out) {
;     *out = *in + 1;
;     return *in;
; }
define i32 @twice(ptr %in, ptr %out) {
entry:
  %first = load i32, ptr %in
  %next = add i32 %first, 1
  store i32 %next, ptr %out
  %second = load i32, ptr %in
  ret i32 %second
}
