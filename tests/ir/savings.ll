; Three candidates whose figures can be worked out by hand.
;
;   candidate          size  code saved  time saved  bonus
;   step, mode = 0       11           8           2      0
;   sum, k = 3            7           1         192      0
;   twice, f = inc        5           0           0   1034
target triple = "x86_64-unknown-linux-gnu"

define internal i64 @step(i64 %mode, i64 %x) {
entry:
  %c = icmp eq i64 %mode, 0
  br i1 %c, label %cheap, label %dear
cheap:
  %a = add i64 %x, 1
  br label %out
dear:
  %m = mul i64 %x, %x
  %d = sdiv i64 %m, 7
  br label %out
out:
  %r = phi i64 [ %a, %cheap ], [ %d, %dear ]
  ret i64 %r
}

define internal i64 @sum(i64 %k, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %s = phi i64 [ 0, %entry ], [ %t, %loop ]
  %kk = mul i64 %k, %k
  %t = add i64 %s, %kk
  %j = add i64 %i, 1
  %c = icmp slt i64 %j, %n
  br i1 %c, label %loop, label %out
out:
  ret i64 %t
}

define internal i64 @inc(i64 %x) {
  %r = add i64 %x, 1
  ret i64 %r
}

define internal i64 @twice(ptr %f, i64 %x) {
  %a = call i64 %f(i64 %x)
  %b = call i64 %f(i64 %a)
  ret i64 %b
}

; The second call of each pair keeps the parameter overdefined.
define void @top(i64 %x, ptr %g) {
  call i64 @step(i64 0, i64 %x)
  call i64 @step(i64 %x, i64 %x)
  call i64 @sum(i64 3, i64 %x)
  call i64 @sum(i64 %x, i64 %x)
  call i64 @twice(ptr @inc, i64 %x)
  call i64 @twice(ptr %g, i64 %x)
  ret void
}
