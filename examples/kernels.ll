; Four kernels for blocks of 256, as a small frontend might emit them. They name no GPU.
target triple = "amdgcn-amd-amdhsa"

@partial = internal addrspace(3) global [256 x float] poison

define internal i32 @global_id() {
  %block = call i32 @llvm.amdgcn.workgroup.id.x()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %block, 256
  %id = add i32 %first, %lane
  ret i32 %id
}

define internal void @barrier() convergent {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

; y[i] += a * x[i]
define amdgpu_kernel void @saxpy(ptr addrspace(1) %y, ptr addrspace(1) %x, float %a, i32 %n) #0 {
  %i = call i32 @global_id()
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %work, label %done
work:
  %x.at = getelementptr float, ptr addrspace(1) %x, i32 %i
  %y.at = getelementptr float, ptr addrspace(1) %y, i32 %i
  %x.i = load float, ptr addrspace(1) %x.at
  %y.i = load float, ptr addrspace(1) %y.at
  %result = call float @llvm.fma.f32(float %a, float %x.i, float %y.i)
  store float %result, ptr addrspace(1) %y.at
  br label %done
done:
  ret void
}

; y[i] = tanh(x[i]), from the ROCm device libraries
declare float @__ocml_tanh_f32(float)

define amdgpu_kernel void @activate(ptr addrspace(1) %y, ptr addrspace(1) %x, i32 %n) #0 {
  %i = call i32 @global_id()
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %work, label %done
work:
  %x.at = getelementptr float, ptr addrspace(1) %x, i32 %i
  %y.at = getelementptr float, ptr addrspace(1) %y, i32 %i
  %x.i = load float, ptr addrspace(1) %x.at
  %result = call float @__ocml_tanh_f32(float %x.i)
  store float %result, ptr addrspace(1) %y.at
  br label %done
done:
  ret void
}

; *count += how many x[i] are above zero
define amdgpu_kernel void @count_positive(ptr addrspace(1) %count, ptr addrspace(1) %x, i32 %n) #0 {
  %i = call i32 @global_id()
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %work, label %done
work:
  %x.at = getelementptr float, ptr addrspace(1) %x, i32 %i
  %x.i = load float, ptr addrspace(1) %x.at
  %positive = fcmp ogt float %x.i, 0.0
  %step = zext i1 %positive to i32
  atomicrmw add ptr addrspace(1) %count, i32 %step syncscope("agent") monotonic
  br label %done
done:
  ret void
}

; sums[block] = the sum of that block's x[i], by a tree in LDS
define amdgpu_kernel void @block_sum(ptr addrspace(1) %sums, ptr addrspace(1) %x, i32 %n) #0 {
entry:
  %i = call i32 @global_id()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr float, ptr addrspace(3) @partial, i32 %lane
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %fetch, label %start
fetch:
  %x.at = getelementptr float, ptr addrspace(1) %x, i32 %i
  %x.i = load float, ptr addrspace(1) %x.at
  br label %start
start:
  %value = phi float [ %x.i, %fetch ], [ 0.0, %entry ]
  store float %value, ptr addrspace(3) %mine
  br label %round
round:
  %half = phi i32 [ 128, %start ], [ %next, %halve ]
  call void @barrier()
  %adds = icmp ult i32 %lane, %half
  br i1 %adds, label %add, label %halve
add:
  %theirs = getelementptr float, ptr addrspace(3) %mine, i32 %half
  %left = load float, ptr addrspace(3) %mine
  %right = load float, ptr addrspace(3) %theirs
  %sum = fadd float %left, %right
  store float %sum, ptr addrspace(3) %mine
  br label %halve
halve:
  %next = lshr i32 %half, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %round, label %finish
finish:
  %leads = icmp eq i32 %lane, 0
  br i1 %leads, label %write, label %done
write:
  %block = call i32 @llvm.amdgcn.workgroup.id.x()
  %sums.at = getelementptr float, ptr addrspace(1) %sums, i32 %block
  %total = load float, ptr addrspace(3) @partial
  store float %total, ptr addrspace(1) %sums.at
  br label %done
done:
  ret void
}

attributes #0 = { convergent "amdgpu-flat-work-group-size"="1,256" }
