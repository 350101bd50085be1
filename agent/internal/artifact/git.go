package artifact

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

var (
	// refName lets through nothing that git could take for an option or a refspec.
	refName  = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./@+=,#-]*$`)
	commitID = regexp.MustCompile(`^[[:xdigit:]]{4,64}$`)
)

func (s *source) checkGitOptions() error {
	if ref := s.options["ref"]; ref != "" && !refName.MatchString(ref) {
		return fmt.Errorf("option ref %q is not the name of a branch, a tag or a commit", ref)
	}
	if depth := s.options["depth"]; depth != "" {
		if _, err := strconv.ParseUint(depth, 10, 31); err != nil {
			return fmt.Errorf("option depth %q is not a whole number", depth)
		}
	}
	if _, err := s.sshKey(); err != nil {
		return errors.New("option sshkey is not in base64")
	}
	if s.options["checksum"] != "" {
		return errors.New("a repository has no checksum; pin it with a commit's ID as the option ref")
	}
	return nil
}

func (s *source) sshKey() ([]byte, error) {
	return base64.StdEncoding.DecodeString(strings.TrimSpace(s.options["sshkey"]))
}

// cloner makes the clones of one artifact: its repository, and the submodules.
type cloner struct {
	*fetchJob
	program string
	modules int
}

func (j *fetchJob) getGit(ctx context.Context) (result, error) {
	program, err := findProgram("git", j.Env)
	if err != nil {
		return result{}, err
	}
	if key, _ := j.src.sshKey(); len(key) > 0 { // it has been checked
		text := strings.ReplaceAll(string(key), "\r\n", "\n") + "\n" // ssh is strict about both
		if err := j.stage.WriteFile(keyName, []byte(text), 0o600); err != nil {
			return result{}, err
		}
	}
	c := &cloner{fetchJob: j, program: program}
	err = c.withinLimits(ctx, func(ctx context.Context) error {
		return c.clone(ctx, j.src.url, j.src.options["ref"], unpackedName)
	})
	if err == nil {
		err = c.openToAll(unpackedName)
	}
	return result{path: unpackedName}, err
}

// clone checks out a repository in a new folder of the stage.
func (c *cloner) clone(ctx context.Context, u *url.URL, ref, folder string) error {
	remote, err := c.reach(ctx, u)
	if err != nil {
		return err
	}
	var shallow []string
	if depth, _ := strconv.Atoi(c.src.options["depth"]); depth > 0 {
		shallow = []string{"--depth=" + strconv.Itoa(depth)}
	}
	git := func(folder string, args ...string) error {
		_, err := c.git(ctx, remote, folder, args...)
		return err
	}
	clone := func(flags ...string) error {
		return git(".", append(append([]string{"clone", "--quiet", "--template="}, flags...), "--", remote.url, folder)...)
	}
	switch {
	case ref == "":
		err = clone(shallow...)
	case commitID.MatchString(ref) || strings.HasPrefix(ref, "refs/") || ref == "HEAD":
		// These may lie at any depth, or on no branch at all.
		if err = clone("--no-checkout"); err == nil {
			err = checkOut(ref, func(args ...string) error { return git(folder, args...) })
		}
	default:
		err = clone(append(shallow, "--branch="+ref)...)
	}
	if err != nil {
		return err
	}
	return c.cloneModules(ctx, u, folder)
}

func checkOut(ref string, git func(args ...string) error) error {
	if git("checkout", "--quiet", ref, "--") == nil {
		return nil
	}
	if err := git("fetch", "--quiet", "--no-recurse-submodules", "--", "origin", ref); err != nil {
		return err
	}
	return git("checkout", "--quiet", "FETCH_HEAD", "--")
}
