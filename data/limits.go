package data

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// The limits on what opening a recording holds in memory. Each is tested before
// that memory is taken.
const (
	maxManifest = 64 << 20
	maxRows     = 20_000_000
	maxValues   = 200_000_000 // rows times columns
	maxText     = 1 << 30     // a gzipped file, inflated
	maxRowText  = 2 << 30     // all gzipped files of rows, inflated
)

func readManifest(dir string) ([]byte, error) {
	in, err := os.Open(filepath.Join(dir, manifestName))
	if err != nil {
		return nil, err
	}
	defer in.Close()
	text, err := io.ReadAll(io.LimitReader(in, maxManifest+1))
	if len(text) > maxManifest {
		return nil, fmt.Errorf("%s is past the limit on a manifest's size, %d MiB; keep large settings in attachments", in.Name(), maxManifest>>20)
	}
	return text, err
}

func (m Manifest) checkSize() error {
	const remedy = "split it into recordings with fewer episodes"
	switch {
	case m.Rows > maxRows:
		return fmt.Errorf("%d rows are past the limit on a recording's rows, %d; %s", m.Rows, maxRows, remedy)
	case m.Rows*len(m.Columns) > maxValues:
		return fmt.Errorf("%d rows of %d columns are past the limit on a recording's values, %d; %s", m.Rows, len(m.Columns), maxValues, remedy)
	}
	return nil
}

// checkRowText measures the gzipped rows, if they are large enough to pass their limit.
func (c *catalog) checkRowText(dir string) error {
	const bestRatio = 1032 // of the deflate format
	var packed, inflated int64
	for _, p := range c.Pieces {
		if p.Rows.isGzipped() {
			packed += p.Rows.Bytes
		}
	}
	for _, p := range c.Pieces {
		if !p.Rows.isGzipped() || packed <= maxRowText/bestRatio {
			continue
		}
		content, err := p.Rows.load(dir)
		if err != nil {
			return err
		}
		size, err := p.Rows.inflate(io.Discard, dir, content, maxText)
		if err != nil {
			return err
		}
		if inflated += size; inflated > maxRowText {
			return fmt.Errorf("%s: its files of rows inflate past the limit on gzipped rows, %d GiB in all; pack fewer episodes", dir, maxRowText>>30)
		}
	}
	return nil
}

func (f file) isGzipped() bool { return strings.HasSuffix(f.Name, ".gz") }

// loadText is load for at most so many JSON Lines, which may be gzipped.
func (f file) loadText(dir string, most int) ([]byte, error) {
	text, err := f.load(dir)
	if err != nil {
		return nil, err
	}
	const small = 32 << 20 // anything larger is measured before it is kept
	packed, size := text, int64(0)
	if f.isGzipped() {
		var start bytes.Buffer
		size, err = f.inflate(&start, dir, packed, small)
		text = start.Bytes()
	}
	var lines lineCounter
	if size > small {
		size, err = f.inflate(&lines, dir, packed, maxText)
	} else {
		_, _ = lines.Write(text)
	}
	switch {
	case err != nil:
		return nil, err
	case int(lines) > most:
		return nil, f.damaged(dir, "it has %d lines, past the limit of %d that the manifest's count of rows sets", lines, most)
	case size <= small:
		return text, nil
	}
	whole := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = f.inflate(whole, dir, packed, size)
	return whole.Bytes(), err
}

// lineCounter counts the line ends written to it.
type lineCounter int

func (c *lineCounter) Write(b []byte) (int, error) {
	*c += lineCounter(bytes.Count(b, []byte("\n")))
	return len(b), nil
}

// inflate stops one byte past most.
func (f file) inflate(w io.Writer, dir string, content []byte, most int64) (size int64, err error) {
	reader, err := gzip.NewReader(bytes.NewReader(content))
	if err == nil {
		size, err = io.Copy(w, io.LimitReader(reader, most+1))
	}
	switch {
	case err != nil:
		return 0, f.damaged(dir, "damaged: %v", err)
	case size > maxText:
		return 0, fmt.Errorf("%s inflates past the limit on a gzipped file, %d GiB; use the recording that was packed to make it", filepath.Join(dir, f.Name), maxText>>30)
	}
	return size, nil
}
