package native

import "golang.org/x/sys/unix"

// preferHugePages saves most page faults while loading. It is only advice.
func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
