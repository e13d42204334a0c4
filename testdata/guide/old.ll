; RUN: llc -mtriple=aarch64 -enable-old-pairs < %s | FileCheck %s

; CHECK-LABEL: nothing:
; CHECK: ret
define void @nothing() nounwind {
  ret void
}
