//go:build unix

package ui_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/internal/acl/acltest"
	"github.com/drover-sched/drover/internal/httpapi"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

// tab is one of a real Chromium. A complaint in its console, such as a breach of the content policy, fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// chromium is a running browser.
type chromium struct{ ctx context.Context }

func startChromium(t *testing.T) chromium {
	path, err := exec.LookPath("chromium")
	testutil.Need(t, err == nil, "chromium")
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.WindowSize(1280, 800), chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	for _, flag := range []string{"disable-background-networking", "disable-component-update", "disable-sync", "no-first-run", "disable-quic"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, end := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(end)
	ctx, end = chromedp.NewContext(ctx)
	t.Cleanup(end)
	must.NoError(t, chromedp.Do(ctx))
	return chromium{ctx}
}

func (c chromium) open(t *testing.T, address string) tab {
	ctx, cancel := context.WithTimeout(c.ctx, 2*time.Minute)
	var listener sync.WaitGroup
	console := chromedp.Console(ctx)
	listener.Go(func() {
		for message, err := range console {
			if err == nil && message.Type != "debug" {
				t.Errorf("the console says: %s", message.Text)
			}
		}
	})
	b := tab{t, ctx}
	t.Cleanup(func() {
		_ = chromedp.Do(ctx, chromedp.Navigate("about:blank")) // before its server goes
		cancel()
		listener.Wait()
	})
	b.do(chromedp.Navigate(address))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// load takes steps that lead to another page.
func (b tab) load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	must.NoError(b.t, err)
}

func (b tab) value(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	must.NoError(b.t, err)
	return value
}

// await returns once the text of an element holds some words.
func (b tab) await(selector, text string) {
	b.t.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](fmt.Sprintf(`new Promise((resolve) => {
		const check = () => document.querySelector(%q)?.textContent.includes(%q) && resolve(true);
		new MutationObserver(check).observe(document, { subtree: true, childList: true, characterData: true });
		check();
	})`, selector, text), chromedp.EvalAwaitPromise))
	must.NoError(b.t, err, must.Sprintf("%s never held %q", selector, text))
}

func TestInChromium(t *testing.T) {
	t.Parallel()
	browser := startChromium(t)
	for name, test := range map[string]func(*testing.T, chromium){
		"a page stays current, and keeps what its visitor was doing": testLivePage,
		"a live page never changes what was chosen":                  testChoices,
		"logs stream in as text":                                     testLogs,
		"a keyboard is enough to sign in and get about":              testKeyboard,
	} {
		t.Run(name, func(t *testing.T) { test(t, browser) })
	}
}

func testLivePage(t *testing.T, browser chromium) {
	s := serve(t, httpapi.Config{Server: startServer(t)})
	s.addNode("n1")
	allocs := s.run(testutil.Job("web", 10, testutil.NoDeployments))

	b := browser.open(t, s.url+"/ui/jobs/web@default")
	b.await("#connection", "Live")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=count]"), "7"))
	typed := b.value(`document.activeElement.value`)
	must.NotEq(t, "10", typed)
	b.value(`scrollTo(0, 40)`)
	s.report(allocs, healthy)
	b.await("#groups", "10 running")
	must.Eq(t, "count "+typed+" 40", b.value(`[document.activeElement.name, document.activeElement.value, scrollY].join(" ")`))

	b.do(chromedp.Navigate(s.url+"/ui/clients/n1"), chromedp.Click(chromedp.CSS("#attributes summary")))
	b.do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "no such group"))
	b.await("#allocations", "Nothing matches")
	must.Eq(t, "true ?q=no+such+group", b.value(`document.getElementById("attributes").open + " " + location.search`))
}

func testChoices(t *testing.T, browser chromium) {
	s := serve(t, httpapi.Config{Server: startServer(t)})
	submit := func(count int) { s.run(testutil.Job("web", count, testutil.NoDeployments)) }
	submit(1)
	submit(2)
	submit(3)

	b := browser.open(t, s.url+"/ui/jobs/web@default/versions")
	b.value(`document.querySelector("[name=from]").value = "0"`)
	b.do(chromedp.Click(chromedp.CSS(".themes [value=dark]")))
	submit(4)
	b.await("#changes", "from version 2 to 3")
	must.Eq(t, "0,3", b.value(`[...document.querySelectorAll("select")].map((menu) => menu.value)`))
	must.Eq(t, "dark", b.value(`document.documentElement.dataset.theme`))

	b.do(chromedp.Navigate(s.url + "/ui/jobs/web@default"))
	b.value(`document.querySelector("[name=count]").value = "4"`) // as typing does, though it is undone
	submit(5)
	b.await("#head", "version 4")
	must.Eq(t, "5", b.value(`document.querySelector("[name=count]").value`))
}

func testLogs(t *testing.T, browser chromium) {
	s := serve(t, httpapi.Config{Server: startServer(t)})
	node, err := agent.Start(agent.Config{Server: s.Server, EnableRawExec: true, CPU: 1000})
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, node.Close()) })
	gate := filepath.Join(t.TempDir(), "gate")
	must.NoError(t, syscall.Mkfifo(gate, 0o666))
	config, err := json.Marshal(map[string]any{"command": "/bin/sh", "args": []string{"-c", `seq 100; printf '\033[31m<b>first</b>\033[0m\n'; read line <"$0"; echo "$line"`, gate}})
	must.NoError(t, err)
	alloc := s.run(testutil.Job("talker", 1, batch, func(job *structs.Job) { job.Groups[0].Tasks[0].Config = config }))[0]
	pipe, err := os.OpenFile(gate, os.O_WRONLY, 0) // It opens once the task has said its first line.
	must.NoError(t, err)
	defer pipe.Close()

	b := browser.open(t, s.url+"/ui/allocations/"+alloc.ID)
	b.await("#log-status", "Following")
	b.await("#log", "<b>first</b>")
	b.value(`document.getElementById("log").scrollTop = 40, document.dispatchEvent(new Event("visibilitychange"))`) // as on a return to its tab
	b.await("#log-status", "Paused")
	s.ok(pipe.WriteString("second\n"))
	must.Eq(t, "40", b.value(`document.getElementById("log").scrollTop`))
	b.value(`document.getElementById("log").scrollTop = 1e6`)
	b.await("#log-status", "The task has ended")
	b.await("h1", "complete")
	whole := b.value(`document.getElementById("log").textContent`)
	must.RegexMatch(t, regexp.MustCompile(`^1\n(\d+\n){99}<b>first</b>\nsecond\n$`), whole)

	page := s.get("/ui/allocations/"+alloc.ID).mustShow("<b>first</b> second", "Terminated").mustBeSafe() // with no script
	text := page.click("Open as text")
	must.Eq(t, whole, text.body)
	must.Eq(t, "text/plain; charset=utf-8", text.header.Get("Content-Type"))
}

func testKeyboard(t *testing.T, browser chromium) {
	w := acltest.New(t)
	s := serve(t, httpapi.Config{Server: w.Server})
	b := browser.open(t, s.url+"/ui/clients")
	b.load(chromedp.SendKeys(chromedp.CSS("[name=token]"), w.Secrets[acltest.Reader]+"\r"))
	b.await("#connection", "Live")
	must.Eq(t, "/ui/clients, with no cookie for scripts", b.value(`location.pathname + ", with " + (document.cookie || "no cookie for scripts")`))

	b.load(chromedp.KeyEvent("gj"))
	b.await("#connection", "Live")
	b.do(chromedp.KeyEvent("j"))
	must.Eq(t, acltest.Name, b.value(`document.activeElement.textContent`))
	b.load(chromedp.KeyEvent("/" + kb.ArrowDown + "\r"))
	b.await("h1", acltest.Name)
	b.do(chromedp.KeyEvent("?"))
	must.Eq(t, "true", b.value(`document.getElementById("shortcuts").matches(":popover-open")`))
}
