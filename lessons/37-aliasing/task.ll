define void @spread(ptr %in, ptr %out) noinline {
entry:
  %first = load i32, ptr %in
  store i32 %first, ptr %out
  %out1 = getelementptr i32, ptr %out, i64 1
  %second = load i32, ptr %in
  store i32 %second, ptr %out1
  %out2 = getelementptr i32, ptr %out, i64 2
  %third = load i32, ptr %in
  store i32 %third, ptr %out2
  ret void
}

define i32 @main() {
entry:
  %value = alloca i32
  %copies = alloca [3 x i32]
  %number = call i64 @rung.read(i64 0)
  %small = trunc i64 %number to i32
  store i32 %small, ptr %value
  call void @spread(ptr %value, ptr %copies)
  %last = getelementptr i32, ptr %copies, i64 2
  %result = load i32, ptr %last
  ret i32 %result
}

declare i64 @rung.read(i64)
