; Exits with 12 if a and b end as they began, and with 21 if they end swapped.
declare i64 @rung.read(i64)

define i32 @main() {
entry:
  %rounds = call i64 @rung.read(i64 0)
  br label %loop

loop:
  %done = phi i64 [ 0, %entry ], [ %next, %body ]
  %a = phi i32 [ 1, %entry ], [ %a.new, %body ]
  %b = phi i32 [ 2, %entry ], [ %b.new, %body ]
  %more = icmp slt i64 %done, %rounds
  br i1 %more, label %body, label %exit

body:
  %both = xor i32 %a, %b
  %a.new = xor i32 %both, %a
  %b.new = xor i32 %both, %b
  %next = add i64 %done, 1
  br label %loop

exit:
  %tens = mul i32 %a, 10
  %status = add i32 %tens, %b
  ret i32 %status
}
