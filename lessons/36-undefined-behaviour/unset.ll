; int mode(bool is_fast) {
;     int level;
;     if (is_fast) level = 3;
;     return level;
; }
define i32 @mode(i1 %is_fast) {
entry:
  br i1 %is_fast, label %set, label %join
set:
  br label %join
join:
  %level = phi i32 [ 3, %set ], [ undef, %entry ]
  ret i32 %level
}
