; int grow(int used) {
;     if (used + 64 < used) abort();
;     return used + 64;
; }
define i32 @grow(i32 %used) {
entry:
  %sum = add nsw i32 %used, 64
  %wrapped = icmp slt i32 %sum, %used
  br i1 %wrapped, label %stop, label %fine
stop:
  call void @abort()
  unreachable
fine:
  ret i32 %sum
}

declare void @abort()
