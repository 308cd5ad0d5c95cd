; for (int i = 0; i != n; i++) a[i] = 0;
define void @clear(ptr %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  %at = getelementptr i8, ptr %a, i64 %wide
  store i8 0, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
