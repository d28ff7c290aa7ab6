// Package parquet, when it is imported, lets package table read Parquet. It is apart
// from that package because linking it doubles the time of a notebook cell.
package parquet

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"beliefscope/internal/safetensors"
	"beliefscope/internal/table"
)

func init() { table.FromParquet = toJSONL }

// toJSONL returns a file's rows, one JSON object to a line.
func toJSONL(content []byte) (lines []byte, err error) {
	defer func() { // the library panics on some damaged files
		if cause := recover(); cause != nil {
			err = fmt.Errorf("damaged Parquet file: %v", cause)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("truncated or damaged Parquet file (%w); copy it again", err)
	}
	root, columns := schemaOf(file), make(values, len(file.Schema().Columns()))
	if err := table.CheckSize(int(file.NumRows()), len(columns)); err != nil {
		return nil, err
	}
	reader := parquet.NewReader(file)
	defer reader.Close()
	rows := make([]parquet.Row, 64)
	for count := int64(0); ; {
		n, err := reader.ReadRows(rows)
		for _, row := range rows[:n] {
			for i, column := range row.Range {
				columns[i] = column
			}
			if lines = append(root.appendContent(lines, columns), '\n'); len(lines) > table.MaxBytes {
				return nil, table.ErrTooLarge
			}
		}
		count += int64(n)
		if errors.Is(err, io.EOF) && count == file.NumRows() {
			return lines, nil
		} else if err != nil {
			return nil, fmt.Errorf("damaged Parquet file, at row %d of %d: %w", count+1, file.NumRows(), err)
		}
	}
}

func (n *node) appendValue(line []byte, v parquet.Value) []byte {
	if n.classes != nil && (v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64) {
		if class := wholeNumber(v).Int64(); class < 0 {
			return append(line, "null"...)
		} else if class < int64(len(n.classes)) {
			return appendText(line, n.classes[class])
		}
	}
	switch l := n.logical.(type) {
	case *format.DateType:
		return appendText(line, time.Unix(int64(v.Int32())*86400, 0).UTC().Format(time.DateOnly))
	case *format.TimestampType:
		perSecond := int64(time.Second / l.Unit.Value.Duration())
		moment := time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*(1e9/perSecond))
		return appendText(line, moment.UTC().Format("2006-01-02 15:04:05.999999999"))
	case *format.DecimalType:
		return fmt.Appendf(line, "%ve%d", wholeNumber(v), -l.Scale)
	case *format.Float16Type:
		var f [1]float32
		safetensors.F16.Decode(f[:], v.ByteArray())
		return appendFloat(line, float64(f[0]), 32)
	case *format.IntType:
		if !l.IsSigned && v.Kind() == parquet.Int32 {
			return strconv.AppendUint(line, uint64(v.Uint32()), 10)
		} else if !l.IsSigned {
			return strconv.AppendUint(line, v.Uint64(), 10)
		}
	}
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(line, v.Boolean())
	case parquet.Int32, parquet.Int64:
		return wholeNumber(v).Append(line, 10)
	case parquet.Float:
		return appendFloat(line, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(line, v.Double(), 64)
	}
	if raw := v.Bytes(); v.Kind() == parquet.Int96 || !utf8.Valid(raw) {
		return appendText(line, hex.EncodeToString(raw))
	}
	return appendText(line, string(v.ByteArray()))
}

// wholeNumber reads an integer, or big-endian two's complement bytes.
func wholeNumber(v parquet.Value) *big.Int {
	switch v.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		return big.NewInt(v.Int64())
	}
	raw := v.ByteArray()
	n := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return n
}

// appendFloat writes an exponent, so that a whole number stays a float.
func appendFloat(line []byte, f float64, bits int) []byte {
	if math.IsInf(f, 0) {
		return append(line, strings.TrimPrefix(fmt.Sprint(f), "+")+"inity"...)
	}
	return strconv.AppendFloat(line, f, 'e', -1, bits)
}

func appendText(line []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always marshals
	return append(line, quoted...)
}
