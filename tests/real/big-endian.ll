; %v is 0, as opt-22 folds it, taking the layout from the triple.
target triple = "s390x-unknown-linux-gnu"
@word = constant i32 1
define i8 @low() {
  %v = load i8, ptr @word
  ret i8 %v
}
