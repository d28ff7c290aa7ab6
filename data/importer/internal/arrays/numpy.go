package arrays

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"beliefscope/internal/safetensors"
)

const (
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 1 << 16
	maxMembers   = 10_000
	// maxDeflateRatio is the most that deflate can expand its input.
	maxDeflateRatio = 1032
)

// An .npy header is a Python dict literal with these three keys.
var (
	descrEntry = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([A-Za-z])(\d{0,9})([^'"]*)['"]|\[)`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// parseNPY reads the header of an .npy file of the given size, and returns the
// offset of its data.
func parseNPY(r io.Reader, size int64) (*Array, int, error) {
	header, offset, err := readNPYHeader(r)
	if err != nil {
		return nil, 0, err
	}
	descr, order, shape := descrEntry.FindStringSubmatch(header), orderEntry.FindStringSubmatch(header), shapeEntry.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return nil, 0, fmt.Errorf("damaged .npy header %.100q", strings.TrimSpace(header))
	}
	a := &Array{Type: strings.Join(descr[1:], ""), bigEndian: descr[1] == ">", fortran: order[1] == "True"}
	a.setType(descr[2], descr[3])
	need := big.NewInt(int64(a.size))
	for _, field := range strings.Fields(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(field, "L"))
		if err != nil || n < 0 || len(a.Shape) == 64 {
			return nil, 0, fmt.Errorf("the header claims the impossible shape (%.100s)", shape[1])
		}
		a.Shape = append(a.Shape, n)
		need.Mul(need, big.NewInt(int64(n)))
	}
	if a.Kind == Pickled || a.Kind == Other {
		return a, offset, nil
	}
	switch have := size - int64(offset); need.Cmp(big.NewInt(have)) {
	case 1:
		return nil, 0, fmt.Errorf("truncated, or the header is wrong: shape %v of %s needs %v bytes, but there are %d; save or copy the file again", a.Shape, a.Type, need, have)
	case -1:
		return nil, 0, fmt.Errorf("shape %v of %s needs %v bytes, but there are %d; if numpy.save was called on one file several times, stack the arrays and save once", a.Shape, a.Type, need, have)
	}
	return a, offset, nil
}

func readNPYHeader(r io.Reader) (header string, offset int, err error) {
	read := func(n int) []byte {
		buf := make([]byte, n)
		if _, readErr := io.ReadFull(r, buf); readErr != nil && err == nil {
			err = fmt.Errorf("truncated or damaged inside the .npy header (%w); save or copy the file again", readErr)
		}
		offset += n
		return buf
	}
	start := read(len(npyMagic) + 2)
	var length uint32
	switch version := start[len(npyMagic)]; {
	case err != nil:
		return "", 0, err
	case !bytes.HasPrefix(start, []byte(npyMagic)):
		return "", 0, errors.New("not an .npy array")
	case version == 1:
		length = uint32(binary.LittleEndian.Uint16(read(2)))
	case version == 2 || version == 3:
		length = binary.LittleEndian.Uint32(read(4))
	default:
		return "", 0, fmt.Errorf(".npy version %d is not supported", version)
	}
	if length > maxNPYHeader {
		return "", 0, fmt.Errorf("the .npy header claims %d bytes, past the limit of %d", length, maxNPYHeader)
	}
	header = string(read(int(length)))
	return header, offset, err
}

func (a *Array) setType(letter, digits string) {
	if letter == "" {
		a.Type = "structured"
		return
	}
	a.code = letter[0]
	a.size, _ = strconv.Atoi(digits) // no digits mean no size
	switch letter + digits {
	case "f2", "f4", "f8":
		a.Kind, a.DType = Float, safetensors.DType("F"+strconv.Itoa(8*a.size))
	case "V2":
		a.Kind, a.DType = Void, safetensors.BF16
	case "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8":
		a.Kind = Label
	}
	switch {
	case a.code == 'O':
		a.Kind = Pickled
	case a.code == 'S' && a.size > 0:
		a.Kind = Label
	case a.code == 'U' && a.size > 0:
		a.Kind, a.size = Label, 4*a.size
	}
}

func (f *File) parseNPZ(content []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return fmt.Errorf("truncated or damaged .npz (%w); save or copy the file again", err)
	}
	if len(archive.File) > maxMembers {
		return fmt.Errorf("%d members are past the limit of %d; stack the rows into one array", len(archive.File), maxMembers)
	}
	seen := map[string]bool{}
	for _, member := range archive.File {
		if strings.HasSuffix(member.Name, "data.pkl") {
			return errPickle
		}
		name, isArray := strings.CutSuffix(member.Name, ".npy")
		if !isArray || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		if seen[name] {
			return fmt.Errorf("member %.80q is there twice", name)
		}
		seen[name] = true
		a, err := f.parseMember(content, member)
		if err != nil {
			return fmt.Errorf("member %.80q: %w", name, err)
		}
		a.Name = name
		f.Arrays = append(f.Arrays, a)
	}
	return nil
}

func (f *File) parseMember(content []byte, member *zip.File) (*Array, error) {
	start, err := member.DataOffset()
	if err != nil {
		return nil, err
	}
	packed, size := member.CompressedSize64, member.UncompressedSize64
	if start < 0 || start > int64(len(content)) || packed > uint64(int64(len(content))-start) ||
		size/maxDeflateRatio > packed || member.Method == zip.Store && size != packed {
		return nil, fmt.Errorf("truncated or damaged: it claims %d bytes, which the file cannot hold", size)
	}
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	a, offset, err := parseNPY(r, int64(size))
	if err != nil {
		return nil, err
	}
	a.open = func() ([]byte, error) {
		whole, err := f.memberBytes(member, content[start:][:packed])
		if err != nil {
			return nil, fmt.Errorf("member %.80q cannot be read: %w", a.Name, err)
		}
		return whole[offset:], nil
	}
	return a, nil
}

func (f *File) memberBytes(member *zip.File, stored []byte) ([]byte, error) {
	if member.Method == zip.Store {
		if crc32.ChecksumIEEE(stored) != member.CRC32 {
			return nil, zip.ErrChecksum
		}
		return stored, nil
	}
	r, err := member.Open() // it verifies the size and the checksum
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return f.spill(r)
}
