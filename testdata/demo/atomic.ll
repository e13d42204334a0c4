; RUN: llc -mtriple=aarch64 < %s | FileCheck %s

; The flag must be read with acquire ordering.
; CHECK-LABEL: is_ready:
; CHECK: ldar w0, [x0]
define i32 @is_ready(ptr %flag) nounwind {
  %value = load atomic i32, ptr %flag monotonic, align 4
  ret i32 %value
}
