; Structs as values, constant addresses, a relative table, and names that need quotes.
; stdout: 5 3 tan 1 2.5 ff00
%"odd name" = type <{ i8, i24 }>
@red = private unnamed_addr constant [8 x i8] c"red\00tan\00"
@table = private unnamed_addr constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @red to i64), i64 ptrtoint (ptr @table to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @red, i64 4) to i64), i64 ptrtoint (ptr @table to i64)) to i32)]
@"a \22variable\22" = internal global %"odd name" <{ i8 1, i24 65280 }>
@address = global i64 add (i64 ptrtoint (ptr @"a \22variable\22" to i64), i64 1)
@0 = private constant [22 x i8] c"%d %d %s %d %.1f %x\0A\00\00"

declare i32 @printf(ptr, ...)

define internal { i32, double } @pick(i1 %which, { i32, double } %given) {
  br i1 %which, label %1, label %3
  %2 = insertvalue { i32, double } %given, i32 5, 0
  br label %3
  %4 = phi { i32, double } [ %2, %1 ], [ { i32 3, double 2.5 }, %0 ]
  ret { i32, double } %4
}

define i32 @main(i32 %one) {
  %yes = icmp eq i32 %one, 1
  %a = call { i32, double } @pick(i1 %yes, { i32, double } zeroinitializer)
  %b = call { i32, double } @pick(i1 false, { i32, double } %a)
  %five = extractvalue { i32, double } %a, 0
  %three = extractvalue { i32, double } %b, 0
  %half = extractvalue { i32, double } %b, 1
  %offset = shl i32 %one, 2
  %name = call ptr @llvm.load.relative.i32(ptr @table, i32 %offset)
  %whole = load %"odd name", ptr @"a \22variable\22"
  %small = extractvalue %"odd name" %whole, 0
  %first = zext i8 %small to i32
  %bits = load i64, ptr @address
  %field = inttoptr i64 %bits to ptr
  %narrow = load i24, ptr %field, align 1
  %second = zext i24 %narrow to i32
  call i32 (ptr, ...) @printf(ptr @0, i32 %five, i32 %three, ptr %name, i32 %first, double %half, i32 %second)
  ret i32 0
}
