//go:build !(amd64 || arm64) || purego

package simd

var dotsBytes, dotsPairs bool

func supported() []instructionSet { return []instructionSet{portable} }

func (t *tile) run(f format) { t.runPortable(f) }
