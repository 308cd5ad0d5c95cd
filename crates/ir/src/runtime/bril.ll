; What Bril needs beyond Rung's runtime.

@bril.fixed_format = private unnamed_addr constant [8 x i8] c"%s%.17f\00"
@bril.exponent_format = private unnamed_addr constant [8 x i8] c"%s%.17e\00"
@bril.nan = private unnamed_addr constant [4 x i8] c"NaN\00"
@bril.infinity = private unnamed_addr constant [9 x i8] c"Infinity\00"
@bril.minus_infinity = private unnamed_addr constant [10 x i8] c"-Infinity\00"
@bril.character = private unnamed_addr constant [16 x i8] c"not a character\00"
@bril.result = private unnamed_addr constant [20 x i8] c"no result to return\00"
@bril.count = private unnamed_addr constant [35 x i8] c"wrong number of arguments for main\00"
@bril.argument = private unnamed_addr constant [22 x i8] c"bad argument for main\00"

declare i32 @putchar(i32)
declare i32 @strcmp(ptr, ptr)
declare i64 @strlen(ptr)
declare i64 @strtoll(ptr, ptr, i32)
declare double @strtod(ptr, ptr)
declare ptr @__errno_location()

define internal void @bril.print_float(double %number) {
entry:
  %bits = bitcast double %number to i64
  %unsigned = and i64 %bits, 9223372036854775807
  %size = bitcast i64 %unsigned to double
  %finite = fcmp olt double %size, 0x7FF0000000000000
  br i1 %finite, label %digits, label %word

word:
  %is_nan = fcmp uno double %number, %number
  %negative = icmp slt i64 %bits, 0
  %endless = select i1 %negative, ptr @bril.minus_infinity, ptr @bril.infinity
  %text = select i1 %is_nan, ptr @bril.nan, ptr %endless
  call void @rung.print_str(ptr %text)
  ret void

digits:
  %large = fcmp oge double %size, 1.0e10
  %small = fcmp ole double %size, 1.0e-10
  %not_zero = icmp ne i64 %unsigned, 0
  %tiny = and i1 %small, %not_zero
  %extreme = or i1 %large, %tiny
  %format = select i1 %extreme, ptr @bril.exponent_format, ptr @bril.fixed_format
  %gap = load ptr, ptr @rung.gap
  %written = call i32 (ptr, ...) @printf(ptr %format, ptr %gap, double %number)
  store ptr @rung.space, ptr @rung.gap
  ret void
}

; In UTF-8, how many bytes follow the first.
define internal i32 @bril.later_bytes(i32 %code) {
entry:
  %two = icmp uge i32 %code, 128
  %three = icmp uge i32 %code, 2048
  %four = icmp uge i32 %code, 65536
  %up_to_one = zext i1 %two to i32
  %up_to_two = select i1 %three, i32 2, i32 %up_to_one
  %later = select i1 %four, i32 3, i32 %up_to_two
  ret i32 %later
}

define internal void @bril.print_char(i32 %code) {
entry:
  call void @rung.print_str(ptr @rung.empty)
  %later = call i32 @bril.later_bytes(i32 %code)
  %later_bits = mul i32 %later, 6
  %alone = icmp eq i32 %later, 0
  ; The first of several bytes starts with as many ones as there are bytes.
  %ones = lshr i32 65408, %later
  %mark = select i1 %alone, i32 0, i32 %ones
  %top = lshr i32 %code, %later_bits
  %first = or i32 %mark, %top
  br label %write

write:
  %byte = phi i32 [ %first, %entry ], [ %next, %more ]
  %bits_left = phi i32 [ %later_bits, %entry ], [ %fewer, %more ]
  %written = call i32 @putchar(i32 %byte)
  %ended = icmp eq i32 %bits_left, 0
  br i1 %ended, label %done, label %more

more:
  %fewer = sub i32 %bits_left, 6
  %shifted = lshr i32 %code, %fewer
  %six = and i32 %shifted, 63
  %next = or i32 %six, 128
  br label %write

done:
  ret void
}

define internal void @bril.require(i1 %holds, ptr %reason, i64 %line) {
entry:
  br i1 %holds, label %good, label %bad

good:
  ret void

bad:
  call void @rung.trap(ptr %reason, i64 %line)
  unreachable
}

define internal void @bril.count_arguments(i32 %given, i32 %wanted, i64 %line) {
entry:
  %same = icmp eq i32 %given, %wanted
  call void @bril.require(i1 %same, ptr @bril.count, i64 %line)
  ret void
}

; A number was read from `text`, as far as `end` says. That must be all of it.
define internal void @bril.require_whole(ptr %text, ptr %end, i64 %line) {
entry:
  %rest = load ptr, ptr %end
  %next = load i8, ptr %rest
  %ended = icmp eq i8 %next, 0
  %moved = icmp ne ptr %rest, %text
  %whole = and i1 %ended, %moved
  call void @bril.require(i1 %whole, ptr @bril.argument, i64 %line)
  ret void
}

define internal i64 @bril.int_argument(ptr %argv, i64 %position, i64 %line) {
entry:
  %end = alloca ptr
  %place = getelementptr ptr, ptr %argv, i64 %position
  %text = load ptr, ptr %place
  %errno = call ptr @__errno_location()
  store i32 0, ptr %errno
  %number = call i64 @strtoll(ptr %text, ptr %end, i32 10)
  %error = load i32, ptr %errno
  %fits = icmp eq i32 %error, 0
  call void @bril.require(i1 %fits, ptr @bril.argument, i64 %line)
  call void @bril.require_whole(ptr %text, ptr %end, i64 %line)
  ret i64 %number
}

define internal double @bril.float_argument(ptr %argv, i64 %position, i64 %line) {
entry:
  %end = alloca ptr
  %place = getelementptr ptr, ptr %argv, i64 %position
  %text = load ptr, ptr %place
  %number = call double @strtod(ptr %text, ptr %end)
  call void @bril.require_whole(ptr %text, ptr %end, i64 %line)
  ret double %number
}

define internal i1 @bril.bool_argument(ptr %argv, i64 %position, i64 %line) {
entry:
  %place = getelementptr ptr, ptr %argv, i64 %position
  %text = load ptr, ptr %place
  %from_true = call i32 @strcmp(ptr %text, ptr @rung.true)
  %from_false = call i32 @strcmp(ptr %text, ptr @rung.false)
  %is_true = icmp eq i32 %from_true, 0
  %is_false = icmp eq i32 %from_false, 0
  %either = or i1 %is_true, %is_false
  call void @bril.require(i1 %either, ptr @bril.argument, i64 %line)
  ret i1 %is_true
}

define internal i32 @bril.char_argument(ptr %argv, i64 %position, i64 %line) {
entry:
  %place = getelementptr ptr, ptr %argv, i64 %position
  %text = load ptr, ptr %place
  %length = call i64 @strlen(ptr %text)
  %later = sub i64 %length, 1
  %short = icmp ult i64 %later, 4
  call void @bril.require(i1 %short, ptr @bril.argument, i64 %line)
  %narrow = trunc i64 %later to i32
  %alone = icmp eq i32 %narrow, 0
  %under_ones = lshr i32 63, %narrow
  %mask = select i1 %alone, i32 127, i32 %under_ones
  %first = load i8, ptr %text
  %wide = zext i8 %first to i32
  %top = and i32 %wide, %mask
  br label %test

test:
  %code = phi i32 [ %top, %entry ], [ %longer, %more ]
  %index = phi i64 [ 1, %entry ], [ %onward, %more ]
  %ended = icmp eq i64 %index, %length
  br i1 %ended, label %done, label %more

more:
  %at = getelementptr i8, ptr %text, i64 %index
  %byte = load i8, ptr %at
  %goes_on = icmp slt i8 %byte, -64
  call void @bril.require(i1 %goes_on, ptr @bril.argument, i64 %line)
  %six = and i8 %byte, 63
  %low = zext i8 %six to i32
  %high = shl i32 %code, 6
  %longer = or i32 %high, %low
  %onward = add i64 %index, 1
  br label %test

done:
  ret i32 %code
}

define internal void @bril.trap_character(i64 %line) cold noreturn {
entry:
  call void @rung.trap(ptr @bril.character, i64 %line)
  unreachable
}

define internal void @bril.trap_result(i64 %line) cold noreturn {
entry:
  call void @rung.trap(ptr @bril.result, i64 %line)
  unreachable
}

define internal void @bril.stop(ptr %reason, i64 %line) cold noreturn {
entry:
  call void @rung.trap(ptr %reason, i64 %line)
  unreachable
}
