; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s

; CHECK-LABEL: {{^}}field:
; CHECK: v_bfe_u32 [[FIELD:v[0-9]+]], v0, 8, 5
; CHECK: v_cvt_f32_ubyte0_e32 v1, [[FIELD]]
define float @field(i32 %x) {
  %shifted = lshr i32 %x, 8
  %field = and i32 %shifted, 31
  %r = uitofp i32 %field to float
  ret float %r
}
