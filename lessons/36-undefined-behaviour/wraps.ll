; The same function, compiled with -fwrapv.
define i32 @grow(i32 %used) {
entry:
  %sum = add i32 %used, 64
  %wrapped = icmp slt i32 %sum, %used
  br i1 %wrapped, label %stop, label %fine
stop:
  call void @abort()
  unreachable
fine:
  ret i32 %sum
}

declare void @abort()
