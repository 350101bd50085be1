package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) ui() *cobra.Command {
	cmd := &cobra.Command{
		Use: "ui [flags] [JOB|NODE|ALLOC]", Short: "Open the web UI, at a job, a node or an allocation",
		Long: `Print the address of the web UI, or of its page for a job, a node or an allocation, and on a terminal open it
with $BROWSER or the system's. Put job, node or alloc before a name that could be several.
No token is put in the address.`,
		Example: "  drover ui\n  drover ui web\n  drover ui -show-url node n1",
		Args:    takes(0, 2),
	}
	asJSON := cmd.Flags().Bool("json", false, "print the address as JSON, and open nothing")
	onlyShow := cmd.Flags().Bool("show-url", false, "only print the address")
	return a.remote(cmd, func(s *session, args []string) error {
		page, err := s.uiPage(args)
		if err != nil {
			return err
		}
		address := strings.TrimSuffix(s.target.ShownAddress(), "/") + "/ui/" + page
		if *asJSON {
			return s.out.JSON(struct{ URL string }{address})
		}
		if s.out.Linef("%s", address); s.out.IsTerminal() && !*onlyShow {
			if err := s.browse(address); err != nil {
				s.warn("cannot start a browser, so open the address yourself: " + err.Error())
			}
		}
		return nil
	})
}

// uiPage returns the path, under /ui/, of what the arguments name.
func (s *session) uiPage(args []string) (string, error) {
	kinds := []string{"job", "node", "alloc"}
	switch len(args) {
	case 0:
		return "jobs", nil
	case 2:
		kind, err := choose("kind", kinds, args[:1])
		if err != nil {
			return "", usageError{err}
		}
		return s.uiPageOf(kind, args[1])
	}
	var first error
	for _, kind := range kinds {
		page, err := s.uiPageOf(kind, args[0])
		if !isNoMatch(err) {
			return page, err
		}
		first = cmp.Or(first, err)
	}
	return "", fmt.Errorf("%w\nNor does any node or allocation", first)
}

func (s *session) uiPageOf(kind, name string) (string, error) {
	switch kind {
	case "job":
		job, err := s.jobLookup().find(s, name)
		return "jobs/" + url.PathEscape(valueOf(job).ID) + "@" + url.PathEscape(valueOf(job).Namespace), err
	case "node":
		node, err := s.findNode(name)
		return "clients/" + url.PathEscape(valueOf(node).ID), err
	}
	alloc, err := s.findAllocStub(name)
	return "allocations/" + url.PathEscape(valueOf(alloc).ID), err
}

// browse does not wait, as a browser that it starts may run for days.
func (a *app) browse(address string) error {
	opener := strings.Fields(a.getenv("BROWSER"))
	switch {
	case len(opener) > 0:
	case runtime.GOOS == "darwin":
		opener = []string{"open"}
	case runtime.GOOS == "windows":
		opener = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case a.getenv("DISPLAY") == "" && a.getenv("WAYLAND_DISPLAY") == "":
		return nil // as over SSH
	default:
		opener = []string{"xdg-open"}
	}
	browser := exec.Command(opener[0], append(opener[1:], address)...)
	browser.Env = a.process.Env
	if err := browser.Start(); err != nil {
		return err
	}
	return browser.Process.Release()
}
