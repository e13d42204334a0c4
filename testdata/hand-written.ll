; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s --check-prefix=GCN

; The reciprocal needs no scaling.
; GCN-LABEL: {{^}}reciprocal:
; GCN-DAG: v_rcp_f32_e32 [[RCP:v[0-9]+]], v0
; GCN-DAG: s_waitcnt
; GCN-NOT: v_mul_f32
; GCN: s_setpc_b64
; GCN: NumVgprs: 1
define float @reciprocal(float %x) {
  %r = call float @llvm.amdgcn.rcp.f32(float %x)
  ret float %r
}

; GCN-LABEL: {{^}}sum:

define float @sum(float %x, float %y) {
  %r = fadd float %x, %y ; GCN: v_add_f32
  ; GCN: NumVgprs: 2
  ret float %r
}
