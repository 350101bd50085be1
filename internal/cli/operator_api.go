package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/terminal"
)

type apiCommand struct {
	method, filter string
	header         http.Header
	asJSON         bool
}

func (a *app) operatorAPI() *cobra.Command {
	cmd := &cobra.Command{
		Use: "api [flags] ROUTE", Short: "Send any request to the HTTP API",
		Long: `Send a request with the address, token and certificates that other commands use, and print the reply.

With -X PUT or -X POST, standard input is the body, unless it is a terminal.
-verbose adds the reply's headers, on standard error.`,
		Example: "  drover operator api /v1/regions\n  drover operator api -X PUT /v1/system/gc",
		Args:    takes(1, 1),
	}
	c, flags := &apiCommand{header: http.Header{}}, cmd.Flags()
	flags.StringVar(&c.method, "X", "", "the request's `METHOD` (default GET)")
	flags.StringVar(&c.filter, "filter", "", "list only those that match this `EXPRESSION`")
	flags.Func("H", "a `HEADER` to send, as 'Name: value'; may be repeated", c.addHeader)
	flags.BoolVar(&c.asJSON, "json", false, "indent the reply, and fail unless it is JSON")
	return a.remote(cmd, func(s *session, args []string) error { return c.run(s, args[0]) })
}

func (c *apiCommand) addHeader(text string) error {
	name, value, ok := strings.Cut(text, ":")
	if !ok {
		return errors.New("must be 'Name: value'")
	}
	c.header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	return nil
}

func (c *apiCommand) run(s *session, route string) error {
	path, err := c.pathOf(s, route)
	if err != nil {
		return err
	}
	method := cmp.Or(strings.ToUpper(c.method), http.MethodGet)
	body, err := s.bodyFor(method)
	if err != nil {
		return err
	}
	reply, err := s.target.Send(s.ctx, method, path, c.header, bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	return c.print(s, reply)
}

// pathOf adds the session's scope to a route's query, where the route does not say otherwise.
func (c *apiCommand) pathOf(s *session, route string) (string, error) {
	target, err := url.ParseRequestURI(route)
	if err != nil || !strings.HasPrefix(route, "/") {
		return "", usagef("%q is not a route, such as /v1/jobs; name the agent with -address", route)
	}
	query, err := url.ParseQuery(target.RawQuery)
	if err != nil {
		return "", usagef("the route's query: %v", err)
	}
	for name, value := range map[string]string{"namespace": s.namespace, "region": s.region, "filter": c.filter} {
		if value != "" && !query.Has(name) {
			query.Set(name, value)
		}
	}
	if s.stale && !query.Has("stale") {
		query.Set("stale", "true")
	}
	target.RawQuery = query.Encode()
	return target.RequestURI(), nil
}

// bodyFor leaves standard input alone for a read, which may be in a loop that is reading it.
func (s *session) bodyFor(method string) (body []byte, err error) {
	if (method == http.MethodPut || method == http.MethodPost) && !terminal.Is(s.process.Stdin) {
		_, body, err = s.readInput("-")
	}
	return body, err
}

func (c *apiCommand) print(s *session, reply *http.Response) error {
	if s.verbose {
		s.err.Linef("%s", reply.Status)
		var header strings.Builder
		_ = reply.Header.Write(&header) // a Builder takes anything
		fmt.Fprint(s.err, strings.ReplaceAll(header.String(), "\r", ""))
	}
	if err := s.target.Refusal(reply); err != nil {
		return err
	}
	if c.asJSON {
		return s.printIndented(reply.Body)
	}
	_, err := io.Copy(s.out.Verbatim(), reply.Body)
	return err
}

func (a *app) printIndented(stream io.Reader) error {
	for values := json.NewDecoder(stream); ; {
		var value json.RawMessage
		if err := values.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the reply as JSON: %w", err)
		}
		if err := a.out.JSON(value); err != nil {
			return err
		}
	}
}
