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

// maxRefusalBytes is how much of a failed reply is shown.
const maxRefusalBytes = 64 << 10

type apiCommand struct {
	method, filter string
	header         http.Header
	asJSON         bool
}

func (a *app) operatorAPI() *cobra.Command {
	cmd := &cobra.Command{
		Use: "api [flags] ROUTE", Short: "Send any request to the HTTP API",
		Long: `Send a request with the address, token and certificates that other commands use, and print the reply.

Unless the method is GET or DELETE, standard input is the body, if it is not a terminal.
With no -X, a request that has a body is a POST. -verbose adds the reply's headers, on standard error.`,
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
	method, body, err := c.methodAndBody(s)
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

func (c *apiCommand) methodAndBody(s *session) (method string, body []byte, err error) {
	method = strings.ToUpper(c.method)
	if method != http.MethodGet && method != http.MethodDelete && !terminal.Is(s.process.Stdin) {
		_, body, err = s.readInput("-")
	}
	if len(body) > 0 {
		return cmp.Or(method, http.MethodPost), body, err
	}
	return cmp.Or(method, http.MethodGet), nil, err
}

func (c *apiCommand) print(s *session, reply *http.Response) (err error) {
	if s.verbose {
		s.err.Linef("%s", reply.Status)
		var header strings.Builder
		_ = reply.Header.Write(&header) // a Builder takes anything
		fmt.Fprint(s.err, strings.ReplaceAll(header.String(), "\r", ""))
	}
	switch {
	case reply.StatusCode >= http.StatusMultipleChoices:
		reason, _ := io.ReadAll(io.LimitReader(reply.Body, maxRefusalBytes)) // the status says enough
		return fmt.Errorf("%s: %s", reply.Status, bytes.TrimSpace(reason))
	case c.asJSON:
		err = s.printIndented(reply.Body)
	default:
		_, err = io.Copy(s.out.Verbatim(), reply.Body)
	}
	if s.interrupted() {
		return nil // which is how a stream ends
	}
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
