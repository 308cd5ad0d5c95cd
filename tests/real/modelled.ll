; The facts are the oracle's, and the rewrite is opt-22's: nothing here is opaque.
@steady = internal global i32 5
@shared = internal global i32 5
@nine = constant i32 9
@other_name = alias i32, ptr @nine
@weak_name = weak alias i32, ptr @nine
@own = internal thread_local global i32 17
@pair = constant <2 x float> <float 1.0, float 2.0>
@half_defined = constant { i64, i64 } { i64 3, i64 undef }
declare void @use(...)
declare i32 @may_throw()
declare i32 @personality(...)

define void @atomics_and_aliases() {
  %a = load atomic i32, ptr @steady seq_cst, align 4
  store atomic i32 5, ptr @steady release, align 4
  %b = atomicrmw add ptr @shared, i32 0 monotonic, align 4
  %both = cmpxchg weak ptr @shared, i32 5, i32 5 syncscope("singlethread") acq_rel acquire, align 4
  %c = extractvalue { i32, i1 } %both, 0
  fence seq_cst
  %d = load i32, ptr @other_name
  %e = load i32, ptr @weak_name
  %f = icmp eq ptr @other_name, @nine
  %here = call ptr @llvm.threadlocal.address.p0(ptr @own)
  %g = load i32, ptr %here
  %h = load i64, ptr getelementptr (i8, ptr @half_defined, i64 8)
  call void (...) @use(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i1 %f, i32 %g, i64 %h)
  ret void
}

define internal i32 @quiet(i32 %x) {
  %y = add i32 %x, 1
  ret i32 %y
}

define i32 @exceptions() personality ptr @personality {
entry:
  %a = invoke i32 @quiet(i32 1) to label %next unwind label %pad
next:
  %b = invoke range(i32 0, 4) i32 @may_throw() to label %done unwind label %pad
done:
  %sum = add i32 %a, %b
  ret i32 %sum
pad:
  %where = phi i32 [ 10, %entry ], [ %a, %next ]
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  call void (...) @use(i32 %where)
  resume { ptr, i32 } %caught
}

define internal i32 @computed(i1 %left) {
entry:
  %target = select i1 %left, ptr blockaddress(@computed, %one), ptr blockaddress(@computed, %two)
  indirectbr ptr %target, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 2
}

define internal i32 @last(i32 %x) {
  %y = musttail call i32 @quiet(i32 1)
  ret i32 %y
}

define i128 @wide(i64 %x, i8 %y) {
  %a = call i32 @computed(i1 true)
  %b = call i32 @last(i32 %a)
  %small = zext i8 %y to i128
  %large = zext i64 %x to i128
  %square = mul i128 %large, %large
  %shifted = shl i128 %small, 119
  %part = udiv i128 %shifted, 18446744073709551617
  %fits = icmp ult i128 %part, 36893488147419103232
  %clamped = call i100 @llvm.fptoui.sat.i100.f64(double 1.0e40)
  %vector = load <2 x float>, ptr @pair
  %doubled = fadd <2 x float> %vector, %vector
  %bits = bitcast <2 x float> %doubled to i64
  %lane = extractelement <2 x float> %doubled, i64 1
  call void (...) @use(i32 %b, i128 %square, i1 %fits, i100 %clamped, i64 %bits, float %lane)
  ret i128 %part
}
