; RUN: llc -mtriple=aarch64 < %s | FileCheck %s

; The store must also free the frame.
; CHECK-LABEL: local:
; CHECK: str x0, [sp], #16
define void @local(i64 %x) nounwind {
  %slot = alloca i64, align 16
  store volatile i64 %x, ptr %slot
  ret void
}
