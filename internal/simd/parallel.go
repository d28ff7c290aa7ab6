package simd

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// linger is how long an idle thread polls before it sleeps. Waking a thread
// costs as much as a small matrix product, and loops tend to come in bursts.
const linger = 100 * time.Microsecond

// loop is one call of Parallel.
type loop struct {
	n          int64
	body       func(int)
	next, done atomic.Int64
	finished   chan struct{}
}

var (
	invitations = make(chan *loop, 1024)
	poolMutex   sync.Mutex
	poolSize    int
)

// Parallel calls body(0) to body(n-1), in no set order, on up to GOMAXPROCS
// threads, and returns when all have returned. Calls may nest or overlap.
func Parallel(n int, body func(i int)) {
	others := min(n, runtime.GOMAXPROCS(0)) - 1
	if others <= 0 {
		for i := range n {
			body(i)
		}
		return
	}
	growPool(others)
	l := &loop{n: int64(n), body: body, finished: make(chan struct{})}
	for range others {
		select {
		case invitations <- l:
		default: // The pool is far behind; this thread does the work itself.
		}
	}
	l.work()
	receiveSoon(l.finished)
}

func (l *loop) work() {
	for i := l.next.Add(1) - 1; i < l.n; i = l.next.Add(1) - 1 {
		l.body(int(i))
		if l.done.Add(1) == l.n {
			close(l.finished)
		}
	}
}

func growPool(size int) {
	poolMutex.Lock()
	defer poolMutex.Unlock()
	for ; poolSize < size; poolSize++ {
		go func() {
			for {
				receiveSoon(invitations).work()
			}
		}()
	}
}

// receiveSoon is a channel receive that polls for a moment before it blocks.
func receiveSoon[T any](c <-chan T) T {
	for start := time.Now(); time.Since(start) < linger; {
		select {
		case v := <-c:
			return v
		default:
		}
	}
	return <-c
}
