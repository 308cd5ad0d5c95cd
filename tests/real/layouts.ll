; The facts are the oracle's, with 32-bit pointers and the high byte first.
target datalayout = "E-p:32:32-i64:32-f64:32"
@record = constant { i8, ptr, i64, i16 } { i8 1, ptr @record, i64 72623859790382856, i16 258 }
define void @f() {
  %end = getelementptr { i8, ptr, i64, i16 }, ptr null, i32 1
  %size = ptrtoint ptr %end to i32
  %self = load ptr, ptr getelementptr (i8, ptr @record, i32 4)
  %upper = load i32, ptr getelementptr (i8, ptr @record, i32 8)
  %across = load i32, ptr getelementptr (i8, ptr @record, i32 14)
  %below = getelementptr i8, ptr null, i32 -1
  %number = ptrtoint ptr %below to i64
  %round = getelementptr i8, ptr %below, i32 1
  %is_null = icmp eq ptr %round, null
  ret void
}
