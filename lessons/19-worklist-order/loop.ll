define void @f(i1 %go) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %a, %loop ]
  %j = phi i8 [ 2, %entry ], [ %b, %loop ]
  %a = and i8 %j, 7
  %b = add i8 %j, 2
  br i1 %go, label %loop, label %exit
exit:
  ret void
}
