; `kept` and `shared` are both locals.
; Only the address of `shared` is passed on.
define i32 @sum() {
entry:
  %kept = alloca [2 x i32]
  %shared = alloca [2 x i32]
  call void @remember(ptr %shared)
  store i32 1, ptr %kept
  store i32 2, ptr %shared
  call void @work()
  %one = load i32, ptr %kept
  %two = load i32, ptr %shared
  %sum = add i32 %one, %two
  ret i32 %sum
}

declare void @remember(ptr)
declare void @work()
