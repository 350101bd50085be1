package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// The options of each kind of source. Any other goes to an HTTP server in the query.
var (
	httpOptions = []string{"archive", "checksum", "filename"}
	gitOptions  = []string{"ref", "depth", "sshkey"}
)

// source is where an artifact comes from: [getter::]address[//subdir][?options].
type source struct {
	git     bool
	url     *url.URL // with no options of ours
	subdir  string   // a pattern
	options map[string]string
}

var (
	forcedGetter = regexp.MustCompile(`^([A-Za-z0-9]+)::(.*)$`)
	hasScheme    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	scpStyle     = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?(.+)$`)
	forge        = regexp.MustCompile(`^((?:github\.com|gitlab\.com|bitbucket\.org)/[^/]+/[^/]+?)(?:\.git)?(?:/(.*))?$`)
	bucket       = regexp.MustCompile(`^[^/]*\.(amazonaws|googleapis)\.com/`)
	hostName     = regexp.MustCompile(`^[\pL\pN_:][\pL\pN_.:%-]*$`)
)

var errBucket = errors.New("drover does not sign in to S3 or GCS; use the object's https:// address, presigned if it is private")

func parseSource(a structs.Artifact) (source, error) {
	getter, text, err := cutGetter(strings.TrimSpace(a.Source))
	if err != nil {
		return source{}, err
	}
	text, _, _ = strings.Cut(text, "#")
	address, query, _ := strings.Cut(text, "?")
	s := source{git: getter == "git", options: map[string]string{}}
	address, s.subdir = cutSubdir(address)
	if !hasScheme.MatchString(address) {
		if address, err = s.expand(address); err != nil {
			return s, err
		}
	}
	if s.url, err = parseURL(address); err != nil {
		return s, err
	}
	s.git = s.git || s.url.Scheme == "ssh" || s.url.Scheme == "git"
	if s.subdir = strings.Trim(s.subdir, "/"); s.subdir != "" && !filepath.IsLocal(s.subdir) {
		return s, errors.New(`the directory after "//" leaves the download`)
	}
	s.takeOptions(query, a.Options)
	return s, s.checkOptions(a.Mode)
}

func cutGetter(text string) (getter, rest string, err error) {
	forced := forcedGetter.FindStringSubmatch(text)
	if forced == nil {
		return "", text, nil
	}
	return forced[1], forced[2], checkProtocol(forced[1])
}

func checkProtocol(name string) error {
	switch name {
	case "http", "https", "git", "ssh":
		return nil
	case "s3", "gcs", "gs":
		return errBucket
	case "file":
		return errors.New("an artifact cannot be one of the node's files; use a host volume")
	}
	return fmt.Errorf("drover cannot fetch over %q; use HTTP, HTTPS or git", name)
}

func cutSubdir(address string) (string, string) {
	scheme := hasScheme.FindString(address)
	rest, subdir, _ := strings.Cut(address[len(scheme):], "//")
	return scheme + rest, subdir
}

// expand turns a shorthand into a URL.
func (s *source) expand(address string) (string, error) {
	if parts := forge.FindStringSubmatch(address); parts != nil {
		s.git, s.subdir = true, path.Join(parts[2], s.subdir)
		return "https://" + parts[1] + ".git", nil
	}
	if parts := scpStyle.FindStringSubmatch(address); parts != nil {
		return "ssh://" + parts[1] + "/" + parts[2], nil
	}
	if bucket.MatchString(address) {
		return "", errBucket
	}
	return "", errors.New(`the source is not a URL; start it with "https://", or "git::https://" for a repository`)
}

// parseURL quotes nothing in its errors, as it cannot tell which part is a password.
func parseURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, errors.New(`the URL is not valid; special characters in a password must be escaped, as in "%2F"`)
	}
	if err := checkProtocol(u.Scheme); err != nil {
		return nil, err
	}
	if !hostName.MatchString(u.Hostname()) {
		return nil, errors.New("the URL has no valid host")
	}
	return u, nil
}

func shown(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func (s *source) knownOptions() []string {
	if s.git {
		return gitOptions
	}
	return httpOptions
}

// takeOptions leaves the rest of the query exactly as it was, since it may be signed.
func (s *source) takeOptions(query string, block map[string]string) {
	var rest []string
	for param := range strings.SplitSeq(query, "&") {
		if param == "" {
			continue
		}
		name, value, _ := strings.Cut(param, "=")
		if s.git || slices.Contains(httpOptions, name) {
			unescaped, _ := url.PathUnescape(value) // which keeps the "+" of base64
			s.options[name] = cmp.Or(unescaped, value)
		} else {
			rest = append(rest, strings.ReplaceAll(param, " ", "%20"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(block)) {
		if s.git || slices.Contains(httpOptions, name) {
			s.options[name] = block[name]
		} else {
			rest = append(rest, url.Values{name: {block[name]}}.Encode())
		}
	}
	s.url.RawQuery = strings.Join(rest, "&")
}

func (s *source) checkOptions(mode string) error {
	if s.git {
		return s.checkGitOptions()
	}
	if _, err := parseChecksum(s.options["checksum"]); err != nil {
		return err
	}
	if name := s.options["filename"]; name != "" && (!filepath.IsLocal(name) || name == "." || strings.ContainsAny(name, `/\`)) {
		return fmt.Errorf("option filename %q must be a name with no directory", name)
	}
	format, err := s.format()
	switch {
	case err != nil:
		return err
	case format.container == none && s.subdir != "":
		return errors.New(`"//" picks a directory out of an archive, and this is not one; write "/%2F" if the URL needs two slashes`)
	case format.container == none && mode == "dir":
		return errors.New(`mode "dir" needs an archive or a repository; use mode "any", or name the format with the option archive`)
	}
	return nil
}
