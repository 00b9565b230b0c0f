package handlers_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/testenv/axe"
)

// patience covers a load on a busy machine.
const patience = 3 * time.Minute

const pollInterval = 100 * time.Millisecond

// accessibility is shared by all tests, so that each page is checked once.
var accessibility = axe.Checker{Always: os.Getenv("DECANT_TEST_AXE") == "always"}

// browser is a Chromium tab, driven by real mouse and key events. Its test fails on any console error, which
// includes breaches of the content security policy, and on what axe finds in the pages that it waits for.
type browser struct {
	t      *testing.T
	ctx    context.Context
	site   *site
	clicks int
	// axe is the library's source, or empty if it is not installed.
	axe string
}

func openBrowser(t *testing.T, s *site) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Chromium(t)), chromedp.DisableGPU, chromedp.WindowSize(1440, 900), chromedp.StartTimeout(patience),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true), chromedp.Flag("disable-quic", true),
		// Without a GPU, a spinner takes a core from the run that it waits for, and the browser's own pages take seconds to start.
		chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("disable-features", "site-per-process,Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI"),
		// Chromium otherwise drops the clicks and keys that reach a page before it is first drawn.
		chromedp.Flag("allow-pre-commit-input", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(allocator)

	var complaints []string
	var reading sync.WaitGroup
	console := chromedp.Console(ctx)
	reading.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			// Chromium logs every status from 400 up, also the one that brings a form back with its errors.
			refusal := message.Source == "network" && strings.Contains(message.Text, "422")
			// htmx logs these two for a request that a newer one replaces. One that fails logs htmx:sendError as well.
			replaced := message.Text == "htmx:sendAbort" || message.Text == "htmx:afterRequest"
			if (message.Type == chromedp.ConsoleError || message.IsException()) && !refusal && !replaced {
				complaints = append(complaints, message.String())
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		reading.Wait()
		assert.Empty(t, complaints, "the browser's console")
	})
	b := &browser{t: t, ctx: ctx, site: s}
	t.Run("axe", func(t *testing.T) { b.axe = axe.Library(t) }) // without it, only this part is skipped
	return b
}

func (b *browser) checkAccessibility() {
	b.t.Helper()
	if b.axe == "" {
		return
	}
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	name := func(address string) string { return pageName(strings.TrimPrefix(address, b.site.url)) }
	for _, violation := range accessibility.Check(ctx, b.axe, name) {
		b.t.Errorf("axe: %s", violation)
	}
}

// signedInBrowser starts a site with its administrator, and signs that person in.
func signedInBrowser(t *testing.T) (*site, *browser) {
	t.Helper()
	return signedInBrowserWith(t, servicetest.Options{})
}

func signedInBrowserWith(t *testing.T, options servicetest.Options) (*site, *browser) {
	t.Helper()
	s := startSiteWith(t, options)
	s.SignUp(t)
	b := openBrowser(t, s)
	b.open("/")
	b.signIn()
	b.waitFor("#new-dataset")
	return s, b
}

func (b *browser) signIn() {
	b.t.Helper()
	b.fill("#email", servicetest.Email)
	b.fill("#password", servicetest.Password+kb.Enter)
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, actions...))
}

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	require.NoError(b.t, err)
	return value
}

func element(selector string) string {
	return "document.querySelector(" + strconv.Quote(selector) + ")"
}

// until waits, also across a change of page, for a condition to hold while no request is under way.
func (b *browser) until(condition string) {
	b.t.Helper()
	script := `document.readyState === "complete" && !document.body.matches(".busy") && Boolean(` + condition + `)`
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); <-ticker.C {
		if holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](script)); err == nil && holds {
			b.checkAccessibility()
			return
		}
	}
	b.t.Fatalf("never true: %s\nThe page says:\n%s", condition, b.text("#main"))
}

func (b *browser) open(path string) { b.t.Helper(); b.do(chromedp.Navigate(b.site.url + path)) }

func (b *browser) waitFor(selector string) { b.t.Helper(); b.until(element(selector)) }

func (b *browser) waitForText(selector, text string) {
	b.t.Helper()
	b.until(element(selector) + "?.innerText.includes(" + strconv.Quote(text) + ")")
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, element(selector)+".innerText")
}

func (b *browser) value(selector string) string {
	b.t.Helper()
	return evaluate[string](b, element(selector)+".value")
}

func (b *browser) hasFocus(selector string) bool {
	b.t.Helper()
	return evaluate[bool](b, "document.activeElement === "+element(selector))
}

// aimAt returns the middle of an element's first line, or nothing if it has gone. It leaves clickMissed(), which tells
// whether the page replaced or moved the element before the click, as one that polls can. Such a click is kept from
// whatever took the element's place.
const aimAt = `((find) => {
	const aimed = find();
	aimed?.scrollIntoView({block: "center"});
	const r = aimed?.getClientRects()[0];
	if (!r) return [];
	const moved = () => ["x", "y"].some((axis) => aimed.getClientRects()[0]?.[axis] !== r[axis]);
	let hit = false, stopped = false;
	const watch = (event) => {
		hit ||= aimed.contains(event.target) || find()?.contains(event.target);
		if (hit || !moved()) return;
		stopped = true;
		event.preventDefault();
		event.stopPropagation();
	};
	addEventListener("click", watch, true);
	window.clickMissed = () => {
		removeEventListener("click", watch, true);
		return !hit && (stopped || moved());
	};
	return [r.x + r.width / 2, r.y + r.height / 2];
})`

// clickOn clicks, once it shows, the element that a script finds.
func (b *browser) clickOn(script string) {
	b.t.Helper()
	b.clicks++
	for range 5 {
		b.until(script + "?.checkVisibility()")
		point := evaluate[[]float64](b, aimAt+"(() => "+script+")")
		if len(point) == 0 {
			continue
		}
		b.do(chromedp.MouseClickXY(point[0], point[1]))
		// A click that leads to another page takes the function with it.
		if missed, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("window.clickMissed?.() ?? false")); err != nil || !missed {
			return
		}
	}
	b.t.Fatalf("never still enough to click: %s", script)
}

func (b *browser) click(selector string) { b.t.Helper(); b.clickOn(element(selector)) }

// press clicks the button, link or fold whose text starts with label.
func (b *browser) press(label string) {
	b.t.Helper()
	b.clickOn(`[...document.querySelectorAll("button, a, summary")].find((e) => e.checkVisibility() && e.innerText.trim().startsWith(` + strconv.Quote(label) + `))`)
}

// keys types. chromedp sends a key and its character apart, so that a page could not cancel an Enter as it can a real one.
func (b *browser) keys(keys string) {
	b.t.Helper()
	keys, enter := strings.CutSuffix(keys, kb.Enter)
	b.do(chromedp.KeyEvent(keys))
	if !enter {
		return
	}
	for _, event := range kb.Encode('\r') {
		if event.Type == kb.KeyChar {
			continue
		} else if event.Type == input.DispatchKeyEventTypeKeyDown {
			event.Text = kb.Enter
		}
		_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event)
		require.NoError(b.t, err)
	}
}

// fill types over what a control holds.
func (b *browser) fill(selector, keys string) {
	b.t.Helper()
	b.click(selector)
	evaluate[bool](b, element(selector)+".select(), true")
	b.keys(keys)
}

// choose picks an option, for which a headless browser draws no list, or pastes a value.
func (b *browser) choose(selector, value string) {
	b.t.Helper()
	b.waitFor(selector)
	evaluate[bool](b, fmt.Sprintf(`((e) => { e.focus(); e.value = %q;
		return ["input", "change"].every((name) => e.dispatchEvent(new Event(name, {bubbles: true}))); })(%s)`, value, element(selector)))
}

// chooseFile stands for the click that opens the system's file dialog.
func (b *browser) chooseFile(name, content string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), name)
	require.NoError(b.t, os.WriteFile(path, []byte(content), 0o600))
	b.waitFor("#files")
	b.clicks++
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{path}))
	b.waitForText("#uploads", name)
}

// previewColumn returns the cells under a heading of the preview, and nil if there is no such heading.
func (b *browser) previewColumn(name string) []string {
	b.t.Helper()
	b.waitFor("#preview-rows")
	return evaluate[[]string](b, fmt.Sprintf(`((i) => i < 0 ? null : [...document.querySelectorAll("#preview-rows tbody tr")].map((row) => row.cells[i].innerText))(
		[...document.querySelectorAll("#preview-rows th")].findIndex((th) => th.firstChild.data.trim() === %q))`, name))
}

// awaitRun waits for the run on screen to end in state.
func (b *browser) awaitRun(state string) {
	b.t.Helper()
	b.waitFor("#receipt, #failure, #up-to-date")
	require.Equal(b.t, state, evaluate[string](b, element("#run-state")+".dataset.state"), b.text("#main"))
}

func column(name string) string { return `[data-column="` + name + `"] ` }

// askPinot returns the one number that a query gives. It asks again after an error, which Pinot answers with for a moment
// when a segment commits.
func askPinot(t *testing.T, sql string) int64 {
	t.Helper()
	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	var n float64
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		result, err := client.Query(t.Context(), sql)
		require.NoError(c, err)
		require.NotEmpty(c, result.Rows)
		n, err = strconv.ParseFloat(result.Rows[0][0].Text, 64)
		require.NoError(c, err)
	}, patience, pollInterval, sql)
	return int64(n)
}
