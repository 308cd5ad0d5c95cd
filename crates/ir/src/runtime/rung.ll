; The Rung runtime.

@rung.empty = private unnamed_addr constant [1 x i8] c"\00"
@rung.space = private unnamed_addr constant [2 x i8] c" \00"
@rung.newline = private unnamed_addr constant [2 x i8] c"\0A\00"
@rung.true = private unnamed_addr constant [5 x i8] c"true\00"
@rung.false = private unnamed_addr constant [6 x i8] c"false\00"
@rung.int_format = private unnamed_addr constant [7 x i8] c"%s%lld\00"
@rung.str_format = private unnamed_addr constant [5 x i8] c"%s%s\00"
@rung.trap_format = private unnamed_addr constant [23 x i8] c"trap: %s at line %lld\0A\00"
@rung.divide = private unnamed_addr constant [17 x i8] c"division by zero\00"
@rung.overflow = private unnamed_addr constant [18 x i8] c"division overflow\00"
@rung.bounds = private unnamed_addr constant [20 x i8] c"index out of bounds\00"
@rung.assert = private unnamed_addr constant [17 x i8] c"assertion failed\00"
@rung.input = private unnamed_addr constant [18 x i8] c"bad input to read\00"

; What the next item on this line starts with.
@rung.gap = internal global ptr @rung.empty

declare i32 @printf(ptr, ...)
declare i32 @dprintf(i32, ptr, ...)
declare i32 @getchar()
declare i32 @fflush(ptr)
declare void @exit(i32) noreturn

define internal void @rung.print_int(i64 %number) {
entry:
  %gap = load ptr, ptr @rung.gap
  %written = call i32 (ptr, ...) @printf(ptr @rung.int_format, ptr %gap, i64 %number)
  store ptr @rung.space, ptr @rung.gap
  ret void
}

define internal void @rung.print_str(ptr %text) {
entry:
  %gap = load ptr, ptr @rung.gap
  %written = call i32 (ptr, ...) @printf(ptr @rung.str_format, ptr %gap, ptr %text)
  store ptr @rung.space, ptr @rung.gap
  ret void
}

define internal void @rung.print_bool(i1 %truth) {
entry:
  %text = select i1 %truth, ptr @rung.true, ptr @rung.false
  call void @rung.print_str(ptr %text)
  ret void
}

define internal void @rung.end_line() {
entry:
  %written = call i32 (ptr, ...) @printf(ptr @rung.newline)
  store ptr @rung.empty, ptr @rung.gap
  ret void
}

define internal i1 @rung.is_space(i32 %character) {
entry:
  %from_tab = sub i32 %character, 9
  %control = icmp ult i32 %from_tab, 5
  %blank = icmp eq i32 %character, 32
  %space = or i1 %control, %blank
  ret i1 %space
}

; The number is built up negated, because the least integer has no positive counterpart.
define internal i64 @rung.read(i64 %line) {
entry:
  br label %skip

skip:
  %first = call i32 @getchar()
  %leading = call i1 @rung.is_space(i32 %first)
  br i1 %leading, label %skip, label %start

start:
  %negative = icmp eq i32 %first, 45
  switch i32 %first, label %digit [
    i32 -1, label %no_more
    i32 43, label %sign
    i32 45, label %sign
  ]

sign:
  %second = call i32 @getchar()
  br label %digit

digit:
  %character = phi i32 [ %first, %start ], [ %second, %sign ], [ %next, %more ]
  %so_far = phi i64 [ 0, %start ], [ 0, %sign ], [ %negated, %more ]
  %narrow = sub i32 %character, 48
  %value = zext i32 %narrow to i64
  %tens = mul i64 %so_far, 10
  %negated = sub i64 %tens, %value
  %not_digit = icmp ugt i32 %narrow, 9
  %too_long = icmp slt i64 %so_far, -922337203685477580
  %wrapped = icmp sgt i64 %negated, 0
  %overflow = or i1 %too_long, %wrapped
  %wrong = or i1 %not_digit, %overflow
  br i1 %wrong, label %bad, label %more

more:
  %next = call i32 @getchar()
  %trailing = call i1 @rung.is_space(i32 %next)
  %at_end = icmp eq i32 %next, -1
  %ended = or i1 %trailing, %at_end
  br i1 %ended, label %finish, label %digit

finish:
  %positive = sub i64 0, %negated
  %number = select i1 %negative, i64 %negated, i64 %positive
  %in_range = icmp sge i64 %positive, 0
  %fits = or i1 %negative, %in_range
  br i1 %fits, label %done, label %bad

done:
  ret i64 %number

no_more:
  ret i64 0

bad:
  call void @rung.trap(ptr @rung.input, i64 %line)
  unreachable
}

define internal void @rung.trap(ptr %reason, i64 %line) cold noreturn {
entry:
  %flushed = call i32 @fflush(ptr null)
  %written = call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @rung.trap_format, ptr %reason, i64 %line)
  call void @exit(i32 101)
  unreachable
}

define internal void @rung.trap_divide(i64 %line) cold noreturn {
entry:
  call void @rung.trap(ptr @rung.divide, i64 %line)
  unreachable
}

define internal void @rung.trap_overflow(i64 %line) cold noreturn {
entry:
  call void @rung.trap(ptr @rung.overflow, i64 %line)
  unreachable
}

define internal void @rung.trap_bounds(i64 %line) cold noreturn {
entry:
  call void @rung.trap(ptr @rung.bounds, i64 %line)
  unreachable
}

define internal void @rung.trap_assert(i64 %line) cold noreturn {
entry:
  call void @rung.trap(ptr @rung.assert, i64 %line)
  unreachable
}
