package kernel

import "os"

// instructionSet is a family of kernels. Later ones are faster.
type instructionSet int

const (
	portable instructionSet = iota
	avx2
	avx512
)

func (s instructionSet) String() string {
	return [...]string{"portable", "avx2", "avx512"}[s]
}

var active = choose(os.Getenv("BELIEFSCOPE_KERNELS"))

// choose returns the named set if this processor runs it, and else its best.
func choose(name string) instructionSet {
	best := bestSupported()
	for set := range best {
		if set.String() == name {
			return set
		}
	}
	return best
}

// Name says which kernels are in use: "avx512", "avx2" or "portable".
func Name() string { return active.String() }
