package artifact

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"math"
)

// entryBytes is allowed for each file's share of an archive's own records.
const entryBytes = 4 << 10

func (u *unpacker) untar(stream io.Reader) error {
	// What tar skips is never written, but must be bounded too.
	left := min(u.limits.MaxUnpackedBytes, math.MaxInt64/2) + int64(u.limits.MaxFiles)*entryBytes + 1<<20
	stream = &meter{u.ctx, stream, &left, u.limits.unpackedError()}
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err := io.Copy(io.Discard, stream) // the compression's own checksum comes last
			return err
		}
		if err != nil {
			return err
		}
		e := entry{name: header.Name, mode: header.FileInfo().Mode(), modified: header.ModTime, content: archive}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			continue
		case tar.TypeLink, tar.TypeSymlink:
			e.target = header.Linkname
		}
		if err := u.add(e); err != nil {
			return err
		}
	}
}

func (u *unpacker) unzip(packed *io.SectionReader) error {
	// The list of entries is read into memory whole, before any can be counted.
	list := &rationed{ReaderAt: packed, left: int64(u.limits.MaxFiles)*256 + 1<<20, spent: u.limits.filesError()}
	archive, err := zip.NewReader(list, packed.Size())
	if err != nil {
		return err
	}
	list.left = math.MaxInt64
	for _, file := range archive.File {
		if err := u.addZipped(file); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addZipped(file *zip.File) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	e := entry{name: file.Name, mode: file.Mode(), modified: file.Modified, content: content}
	const unix, macOS = 3, 19
	if system := file.CreatorVersion >> 8; system != unix && system != macOS || e.mode.Perm() == 0 {
		e.mode = e.mode.Type() | 0o644 // the archive has no permissions to give
		if e.mode.IsDir() {
			e.mode |= 0o111
		}
	}
	if e.mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, entryBytes))
		if err != nil {
			return err
		}
		e.target = string(target)
	}
	return u.add(e)
}

// rationed is a reader that fails when its allowance is spent.
type rationed struct {
	io.ReaderAt
	left  int64
	spent error
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, r.spent
	}
	return r.ReaderAt.ReadAt(p, offset)
}
