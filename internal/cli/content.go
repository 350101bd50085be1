package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// content is a log or a file on a node. It is asked of the session's own agent,
// as a node's address need not be reachable from here.
type content struct {
	session *session
	alloc   *api.Allocation
	route   string
	params  map[string]string
}

// portion is the flags that say how much of some content to print.
type portion struct {
	flags        *pflag.FlagSet
	follow, tail bool
	lines, bytes uint32
}

func portionFlags(cmd *cobra.Command, followUsage string) *portion {
	p := &portion{flags: cmd.Flags()}
	p.flags.BoolVar(&p.follow, "f", false, followUsage)
	p.flags.BoolVar(&p.tail, "tail", false, "start near the end")
	p.flags.Uint32Var(&p.lines, "n", 10, "start this many `LINES` from the end (default 10 with -tail)")
	p.flags.Uint32Var(&p.bytes, "c", 0, "start this many `BYTES` from the end")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if p.flags.Changed("n") && p.flags.Changed("c") {
			return usagef("give either -n or -c")
		}
		return nil
	}
	return p
}

func (p *portion) fromEnd() bool { return p.tail || p.flags.Changed("n") || p.flags.Changed("c") }

func (p *portion) print(to io.Writer, c content) error {
	switch {
	case !p.fromEnd():
		return c.copy(to, api.OriginStart, 0, p.follow)
	case p.flags.Changed("c"):
		return c.copy(to, api.OriginEnd, int64(p.bytes), p.follow)
	}
	return c.copyTail(to, int(p.lines), p.follow)
}

func (c content) copy(to io.Writer, origin string, offset int64, follow bool) error {
	s, query := c.session, c.session.query()
	query.Params = map[string]string{"plain": "true", "origin": origin, "offset": strconv.FormatInt(offset, 10), "follow": strconv.FormatBool(follow)}
	maps.Copy(query.Params, c.params)
	body, err := s.client.Raw().Response("/v1/client/fs/"+c.route+"/"+c.alloc.ID, query)
	if err == nil {
		defer body.Close()
		_, err = io.Copy(to, body)
	}
	switch {
	case follow && s.interrupted():
		return nil // which is how following ends
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the output was cut off; is node %s still running?", c.alloc.NodeName)
	}
	return err
}

// copyTail reads ever more of the end, as the API counts bytes and not lines.
func (c content) copyTail(to io.Writer, lines int, follow bool) error {
	for window := int64(16 << 10); ; window *= 8 {
		var end bytes.Buffer
		if err := c.copy(&end, api.OriginEnd, window, false); err != nil {
			return err
		}
		tail := lastLines(end.Bytes(), lines)
		if len(tail) == end.Len() && int64(end.Len()) >= window {
			continue
		}
		if follow {
			return c.copy(to, api.OriginEnd, int64(len(tail)), true)
		}
		_, err := to.Write(tail)
		return err
	}
}

func lastLines(text []byte, lines int) []byte {
	start := len(text)
	for ; lines > 0 && start > 0; lines-- {
		start = bytes.LastIndexByte(text[:start-1], '\n') + 1
	}
	return text[start:]
}
