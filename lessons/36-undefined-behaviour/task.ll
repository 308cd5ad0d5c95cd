define i32 @grow(i32 %used) noinline {
entry:
  %sum = add nsw i32 %used, 64
  %too_large = icmp slt i32 %sum, %used
  br i1 %too_large, label %stop, label %fine
stop:
  call void @abort()
  unreachable
fine:
  ret i32 %sum
}

define i32 @main() {
entry:
  %number = call i64 @rung.read(i64 0)
  %used = trunc i64 %number to i32
  %size = call i32 @grow(i32 %used)
  ret i32 %size
}

declare void @abort()
declare i64 @rung.read(i64)
