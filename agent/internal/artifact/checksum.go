package artifact

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/url"
	"path"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxChecksumFileBytes = 4 << 20

var hashes = map[string]func() hash.Hash{"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}

// checksum is what a download must come to. The zero value accepts anything.
type checksum struct {
	kind   string
	digest []byte
	list   *url.URL // a file to read those two from
}

// parseChecksum reads "TYPE:HEX", "HEX", "file:URL" or nothing.
func parseChecksum(text string) (checksum, error) {
	if text = strings.TrimSpace(text); text == "" {
		return checksum{}, nil
	}
	kind, digits, typed := strings.Cut(text, ":")
	if !typed {
		kind, digits = "", text
	}
	if kind == "file" {
		list, err := parseURL(digits)
		if err != nil || !isHTTP(list) {
			return checksum{}, errors.New(`option checksum needs an HTTP or HTTPS URL after "file:"`)
		}
		return checksum{list: list}, nil
	}
	digest, err := hex.DecodeString(digits)
	for name, newHash := range hashes {
		if err == nil && len(digest) == newHash().Size() && (kind == "" || strings.EqualFold(kind, name)) {
			return checksum{kind: name, digest: digest}, nil
		}
	}
	return checksum{}, errors.New(`option checksum is not "TYPE:HEX" with a whole md5, sha1, sha256 or sha512 digest, nor "file:URL"`)
}

func (c checksum) newHash() hash.Hash {
	if c.kind == "" {
		return nil
	}
	return hashes[c.kind]()
}

func (c checksum) verify(h hash.Hash) error {
	if got := h.Sum(nil); !bytes.Equal(got, c.digest) {
		return fmt.Errorf("the checksum does not match: the download has %s:%x, and %x was expected", c.kind, got, c.digest)
	}
	return nil
}

func (j *fetchJob) checksum(ctx context.Context) (checksum, error) {
	sum, err := parseChecksum(j.src.options["checksum"])
	if sum.list == nil {
		return sum, err
	}
	found, err := j.lookUpChecksum(ctx, sum.list)
	if err != nil {
		return checksum{}, fmt.Errorf("checksum file %s: %w", shown(sum.list), err)
	}
	return found, nil
}

func (j *fetchJob) lookUpChecksum(ctx context.Context, list *url.URL) (checksum, error) {
	reply, err := j.web.get(ctx, list, j.src.url)
	if err != nil {
		return checksum{}, err
	}
	defer reply.Body.Close()
	left, tooLarge := int64(maxChecksumFileBytes), fmt.Errorf("it is larger than %d MiB", maxChecksumFileBytes>>20)
	text := transform.NewReader(reply.Body, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(&meter{ctx, text, &left, tooLarge})
	if err != nil {
		return checksum{}, err
	}
	return findChecksum(string(data), j.src.url.Path)
}

var (
	gnuLine = regexp.MustCompile(`^([[:xdigit:]]{32,})(?:\s+\*?(.+))?$`)
	bsdLine = regexp.MustCompile(`^\w+ ?\((.+)\) ?= ([[:xdigit:]]+)$`)
)

// findChecksum picks the line that fits a URL's path best: the one that names most
// of its end, or else a file of the same name, or else no file.
func findChecksum(list, urlPath string) (checksum, error) {
	best, bestFit := "", 0
	for line := range strings.Lines(list) {
		var digits, name string
		line = strings.TrimSpace(line)
		if parts := gnuLine.FindStringSubmatch(line); parts != nil {
			digits, name = parts[1], parts[2]
		} else if parts := bsdLine.FindStringSubmatch(line); parts != nil {
			digits, name = parts[2], parts[1]
		} else {
			continue
		}
		if fit := fitOf(name, urlPath); fit > bestFit {
			best, bestFit = digits, fit
		}
	}
	if best == "" {
		return checksum{}, fmt.Errorf("it has no line for %q", path.Base(urlPath))
	}
	return parseChecksum(best)
}

func fitOf(name, urlPath string) int {
	switch {
	case name == "" || name == "-":
		return 1
	case strings.HasSuffix(urlPath, path.Join("/", name)):
		return 2 + len(name)
	case path.Base(name) == path.Base(urlPath):
		return 2
	}
	return 0
}
