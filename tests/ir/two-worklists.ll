; %j is widened either way. LLVM 22 leaves %i until %j is done; LLVM 20 visits it for each change of %a.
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
