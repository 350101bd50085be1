package artifact

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
)

const (
	maxXZHeaderBytes = 1024
	// maxXZWindowCode is how a block's header writes maxWindowBytes.
	maxXZWindowCode = 32
)

// xzGuard refuses a block that asks for too much memory, up to 4 GiB, which the
// decoder would grant. Only decoding tells where a block starts, so it looks
// everywhere: a header is known by its CRC.
type xzGuard struct {
	reader io.Reader
	recent []byte
}

func (g *xzGuard) Read(p []byte) (int, error) {
	n, err := g.reader.Read(p)
	g.recent = append(g.recent, p[:n]...)
	if hasGreedyHeader(g.recent) {
		return 0, fmt.Errorf("it needs more than %d MiB of memory", maxWindowBytes>>20)
	}
	g.recent = append(g.recent[:0], g.recent[max(0, len(g.recent)-maxXZHeaderBytes):]...)
	return n, err
}

func hasGreedyHeader(data []byte) bool {
	for at, units := range data {
		end := at + 4*int(units) // of a header, less its CRC
		if units < 2 || end+4 > len(data) || data[at+1]&0x3f != 0 {
			continue
		}
		header := data[at:end]
		if xzWindowCode(header) > maxXZWindowCode && crc32.ChecksumIEEE(header) == binary.LittleEndian.Uint32(data[end:]) {
			return true
		}
	}
	return false
}

// xzWindowCode reads what may be a block's header, and returns 0 if it is not one.
func xzWindowCode(header []byte) byte {
	const lzma2 = 0x21
	fields := bytes.NewReader(header[2:])
	for range bits.OnesCount8(header[1]) { // the sizes that its flags say it has
		_, _ = binary.ReadUvarint(fields) // if these fail, so does the next
	}
	if filter, _ := binary.ReadUvarint(fields); filter != lzma2 {
		return 0
	}
	_, _ = fields.ReadByte() // the length of the filter's one property
	code, _ := fields.ReadByte()
	return code
}
