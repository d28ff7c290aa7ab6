package proc

import "syscall"

// endWithParent covers a parent that is killed before it can cancel anything.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }
