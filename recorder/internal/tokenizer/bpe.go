package tokenizer

import "container/heap"

// letterOf maps each byte to the printable letter that stands for it in a
// vocabulary, and byteOf maps it back.
var letterOf, byteOf = func() (letters [256]rune, bytes map[rune]byte) {
	bytes = make(map[rune]byte, 256)
	spare := rune(256)
	for b := range rune(256) {
		letters[b] = b
		if b <= ' ' || (b > '~' && b <= 0xA0) || b == 0xAD {
			letters[b] = spare
			spare++
		}
		bytes[letters[b]] = byte(b)
	}
	return letters, bytes
}()

// appendBytes appends what a spelling stands for. An added token may have
// letters outside the alphabet, and then stands for itself.
func appendBytes(out []byte, spelling string) []byte {
	start := len(out)
	for _, letter := range spelling {
		b, ok := byteOf[letter]
		if !ok {
			return append(out[:start], spelling...)
		}
		out = append(out, b)
	}
	return out
}

type pair struct{ left, right int32 }

type merge struct{ rank, id int32 }

// symbol is a token in a linked list. Its id is -1 once it is merged away.
type symbol struct {
	id              int32
	prev, next, end int
}

// candidate is a merge of the symbol at an index with the next one.
type candidate struct {
	merge
	pair
	at int
}

// mergeQueue yields the lowest rank first, and the leftmost among equals.
type mergeQueue []candidate

func (q mergeQueue) Len() int { return len(q) }
func (q mergeQueue) Less(i, j int) bool {
	return q[i].rank < q[j].rank || (q[i].rank == q[j].rank && q[i].at < q[j].at)
}
func (q mergeQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *mergeQueue) Push(c any)   { *q = append(*q, c.(candidate)) }
func (q *mergeQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

func (e *encoder) encodeWord(word string, offset int) {
	if e.ignoreMerges {
		letters := make([]rune, len(word))
		for i := range len(word) {
			letters[i] = letterOf[word[i]]
		}
		if id, ok := e.ids[string(letters)]; ok {
			e.emit(id, offset+len(word))
			return
		}
	}
	symbols := e.symbols[:0]
	for i := range len(word) {
		// Hugging Face drops a byte that the vocabulary lacks.
		if id := e.byteIDs[word[i]]; id >= 0 {
			symbols = append(symbols, symbol{id: id, prev: len(symbols) - 1, next: len(symbols) + 1, end: offset + i + 1})
		}
	}
	e.symbols = symbols
	pairAt := func(at int) pair {
		if at < 0 || symbols[at].next == len(symbols) {
			return pair{-1, -1}
		}
		return pair{symbols[at].id, symbols[symbols[at].next].id}
	}
	offer := func(at int) {
		if m, ok := e.merges[pairAt(at)]; ok {
			heap.Push(&e.queue, candidate{m, pairAt(at), at})
		}
	}
	for at := range symbols {
		offer(at)
	}
	for len(e.queue) > 0 {
		c := heap.Pop(&e.queue).(candidate)
		if pairAt(c.at) != c.pair {
			continue // an earlier merge took one of the two
		}
		left := &symbols[c.at]
		right := &symbols[left.next]
		left.id, left.end, left.next = c.id, right.end, right.next
		right.id = -1
		if left.next < len(symbols) {
			symbols[left.next].prev = c.at
		}
		offer(left.prev)
		offer(c.at)
	}
	for at := 0; at < len(symbols); at = symbols[at].next {
		e.emit(symbols[at].id, symbols[at].end)
	}
}
