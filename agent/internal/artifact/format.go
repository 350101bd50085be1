package artifact

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

type container int

const (
	none container = iota // a single file
	tarFile
	zipFile
)

// format is how a download is packed. The zero value is not at all.
type format struct {
	suffix     string
	container  container
	decompress func(io.Reader) (io.ReadCloser, error)
}

// formats has the longer suffixes first.
var formats = []format{
	{"tar.gz", tarFile, gunzip}, {"tgz", tarFile, gunzip},
	{"tar.bz2", tarFile, bunzip}, {"tbz2", tarFile, bunzip},
	{"tar.xz", tarFile, unxz}, {"txz", tarFile, unxz},
	{"tar.zst", tarFile, unzstd}, {"tzst", tarFile, unzstd},
	{"tar", tarFile, func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(r), nil }},
	{"zip", zipFile, nil},
	{"gz", none, gunzip}, {"bz2", none, bunzip}, {"xz", none, unxz}, {"zst", none, unzstd},
}

func (s *source) format() (format, error) {
	named := s.options["archive"]
	if on, err := strconv.ParseBool(named); err == nil {
		if !on {
			return format{}, nil
		}
		named = ""
	}
	for _, f := range formats {
		if named == f.suffix || named == "" && strings.HasSuffix(s.url.Path, "."+f.suffix) {
			return f, nil
		}
	}
	if named != "" {
		return format{}, fmt.Errorf("option archive %q is not false, zip, tar, gz, bz2, xz or zst, or a pair such as tar.gz", named)
	}
	return format{}, nil
}

func gunzip(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }

func bunzip(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }

// maxWindowBytes bounds the memory that a stream may ask for. It is four times
// what xz -9 needs.
const maxWindowBytes = 256 << 20

func unzstd(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func unxz(r io.Reader) (io.ReadCloser, error) {
	reader, err := xz.NewReader(bufio.NewReader(&xzGuard{reader: r}))
	return io.NopCloser(reader), err
}
