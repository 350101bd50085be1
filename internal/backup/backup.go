// Package backup is the file that holds a backup: a gzipped tar of
//
//	meta.json   what it is a backup of
//	state.bin   a saved state, which this package does not look into
//	SHA256SUMS  the checksums of those two, as sha256sum writes them
//
// That is the outer shape of Nomad's, so its CLI can check and carry one.
package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/drover-sched/drover/structs"
)

const (
	metaFile  = "meta.json"
	stateFile = "state.bin"
	sumsFile  = "SHA256SUMS"

	// MaxBytes bounds a file, and the state in it.
	MaxBytes     = 4 << 30
	maxTextBytes = 1 << 20
)

// Meta is what meta.json holds.
type Meta struct {
	structs.SnapshotInfo
	Size     int64 // of state.bin
	Redacted bool  `json:",omitempty"` // it lacks the secrets, so it is no use for a restore
}

// File is a backup that is yet to be written. It holds none of its bytes, and
// makes the same ones each time.
type File struct {
	Meta
	save func(io.Writer) error
}

// New measures what save writes, which must be the same at each call.
func New(info structs.SnapshotInfo, save func(io.Writer) error) (*File, error) {
	var size counter
	if err := save(&size); err != nil {
		return nil, err
	}
	if size > MaxBytes {
		return nil, fmt.Errorf("the state is over the limit of %d GiB for a backup", MaxBytes>>30)
	}
	return &File{Meta{SnapshotInfo: info, Size: int64(size)}, save}, nil
}

type counter int64

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}

// Save writes the file.
func (f *File) Save(out io.Writer) error {
	meta, err := json.Marshal(f.Meta)
	if err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // It refuses only a bad level.
	archive, stateSum := tar.NewWriter(zipped), sha256.New()
	add := func(name string, size int64, text []byte) error {
		err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: size, ModTime: f.CreateTime})
		if err == nil {
			_, err = archive.Write(text)
		}
		return err
	}
	if err := errors.Join(add(metaFile, int64(len(meta)), meta), add(stateFile, f.Size, nil)); err != nil {
		return err
	}
	if err := f.save(io.MultiWriter(archive, stateSum)); err != nil {
		return err
	}
	sums := sumsOf(meta, stateSum.Sum(nil))
	return errors.Join(add(sumsFile, int64(len(sums)), sums), archive.Close(), zipped.Close())
}

func sumsOf(meta, stateSum []byte) []byte {
	return fmt.Appendf(nil, "%x  %s\n%x  %s\n", sha256.Sum256(meta), metaFile, stateSum, stateFile)
}

// Read passes a file's state to a function, and then checks the file to its end. So
// nothing that the function found may be acted on unless Read returns nil.
func Read(in io.Reader, use func(Meta, io.Reader) error) (Meta, error) {
	zipped, err := gzip.NewReader(in)
	if err != nil {
		return Meta{}, structs.ErrInvalid.Withf("this is not a drover snapshot, or its start is damaged: %v", err)
	}
	archive := tar.NewReader(zipped)
	meta, metaText, err := readMeta(archive)
	if err != nil {
		return Meta{}, damaged(err)
	}
	if meta.FormatVersion < 1 {
		return Meta{}, structs.ErrInvalid.Withf("this is not a drover snapshot; one of Nomad's cannot be restored")
	}
	if size, err := next(archive, stateFile, MaxBytes); err != nil {
		return Meta{}, damaged(err)
	} else if size != meta.Size {
		return Meta{}, damaged(fmt.Errorf("%s has %d bytes, and should have %d", stateFile, size, meta.Size))
	}
	stateSum := sha256.New()
	refusal := use(meta, io.TeeReader(archive, stateSum))
	if _, err := io.Copy(stateSum, archive); err != nil {
		return Meta{}, damaged(err)
	}
	if err := checkEnd(zipped, archive, sumsOf(metaText, stateSum.Sum(nil))); err != nil {
		return Meta{}, damaged(err)
	}
	return meta, refusal
}

// Verify checks a file against its checksums.
func Verify(in io.Reader) (Meta, error) {
	return Read(in, func(Meta, io.Reader) error { return nil })
}

func damaged(cause error) error {
	if errors.Is(cause, io.ErrUnexpectedEOF) || errors.Is(cause, io.EOF) {
		return structs.ErrInvalid.Withf("the snapshot is damaged: it is cut short")
	}
	return structs.ErrInvalid.Withf("the snapshot is damaged: %v", cause)
}

func next(archive *tar.Reader, name string, limitBytes int64) (size int64, _ error) {
	switch header, err := archive.Next(); {
	case err != nil:
		return 0, err
	case header.Name != name:
		return 0, fmt.Errorf("it has %.40q in place of %s", header.Name, name)
	case header.Size > limitBytes:
		return 0, fmt.Errorf("%s is over the limit of %d MiB", name, limitBytes>>20)
	default:
		return header.Size, nil
	}
}

func readText(archive *tar.Reader, name string) ([]byte, error) {
	if _, err := next(archive, name, maxTextBytes); err != nil {
		return nil, err
	}
	return io.ReadAll(archive)
}

func readMeta(archive *tar.Reader) (meta Meta, text []byte, err error) {
	if text, err = readText(archive, metaFile); err == nil {
		err = json.Unmarshal(text, &meta)
	}
	return meta, text, err
}

func checkEnd(zipped io.Reader, archive *tar.Reader, wantSums []byte) error {
	sums, err := readText(archive, sumsFile)
	if err != nil {
		return err
	}
	if !bytes.Equal(sums, wantSums) {
		return errors.New("it fails its checksums")
	}
	rest, err := io.Copy(io.Discard, io.LimitReader(zipped, maxTextBytes)) // Gzip's own checksum comes last.
	if rest == maxTextBytes {
		return errors.New("it goes on after its checksums")
	}
	return err
}
