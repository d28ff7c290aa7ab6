package simd

import "os"

// instructionSet is a family of kernels.
type instructionSet int

const (
	portable instructionSet = iota
	neon
	avx2
	avx512
)

func (s instructionSet) String() string {
	return [...]string{"portable", "neon", "avx2", "avx512"}[s]
}

var active = choose(os.Getenv("BELIEFSCOPE_KERNELS"))

// choose returns the named set if this processor runs it, and else its best.
func choose(name string) instructionSet {
	sets := supported()
	for _, set := range sets {
		if set.String() == name {
			return set
		}
	}
	return sets[len(sets)-1]
}

// Name says which kernels are in use: "avx512", "avx2", "neon" or "portable", and
// then any dot products, as in "avx512+vnni+bf16".
func Name() string {
	name := active.String()
	if dotsBytes {
		name += map[instructionSet]string{avx512: "+vnni", neon: "+dotprod"}[active]
	}
	if dotsPairs && active == avx512 {
		name += "+bf16"
	}
	return name
}
