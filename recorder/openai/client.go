package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"beliefscope/recorder/model"
)

// The variable is the project's own, so that a key meant for one provider is
// never sent to another address by accident.
const keyVariable = "BELIEFSCOPE_API_KEY"

// providerVariable names the provider that a router, such as OpenRouter, is to use.
const providerVariable = "BELIEFSCOPE_PROVIDER"

const (
	retries      = 8
	longestWait  = 15 * time.Minute
	largestReply = 64 << 20
)

// firstWait comes before the second try; each later wait doubles, up to a minute.
var firstWait = time.Second

// errRefused marks a request that the server understood and will not take.
var errRefused = errors.New("refused the request")

// fields are the settings of a request, by their JSON names.
type fields map[string]any

// client sends requests to one address. Its errors name only the host.
type client struct {
	http                   *retryablehttp.Client
	base, key, model, host string
	secrets                *strings.Replacer
	// route keeps a router to one provider.
	route fields
	// served says who answers, once that is known. Any other answer is an error.
	served string
	// reached is set once the server has answered. Until then, a closed port is a
	// wrong address, and not a server that is restarting.
	reached bool
}

func newClient(name string, opts Options, note func(format string, args ...any)) (*client, error) {
	address, err := url.Parse(opts.BaseURL)
	switch {
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New("give the server's address with --base-url, as in http://127.0.0.1:8080/v1: there is no default")
	case address.User != nil || strings.ContainsAny(opts.BaseURL, "?#"):
		return nil, fmt.Errorf("the server's address holds a user, a password or a query: leave those out, and put any key in %s", keyVariable)
	}
	key := strings.TrimSpace(os.Getenv(keyVariable))
	var secrets []string
	// A gateway may carry its credential in the path.
	for _, secret := range append(strings.Split(address.Path, "/"), key) {
		if len(secret) >= 16 || secret == key && key != "" {
			secrets = append(secrets, secret, "[hidden]")
		}
	}
	c := &client{http: retryablehttp.NewClient(), base: strings.TrimRight(opts.BaseURL, "/"), key: key, model: name, host: address.Host}
	c.secrets = strings.NewReplacer(secrets...)
	c.http.Logger, c.http.RetryMax, c.http.ErrorHandler = nil, retries, retryablehttp.PassthroughErrorHandler
	c.http.HTTPClient.Timeout = opts.Timeout
	c.http.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.http.CheckRetry = func(ctx context.Context, response *http.Response, err error) (bool, error) {
		if !c.reached && errors.Is(err, syscall.ECONNREFUSED) {
			return false, nil
		}
		if wait := retryablehttp.DefaultBackoff(0, 0, 0, response); wait > longestWait {
			return false, fmt.Errorf("it asks for a wait of %v", wait.Round(time.Second))
		}
		return retryablehttp.DefaultRetryPolicy(ctx, response, err)
	}
	c.http.Backoff = func(_, _ time.Duration, try int, response *http.Response) time.Duration {
		wait, cause := retryablehttp.DefaultBackoff(firstWait, time.Minute, try, response), "no answer"
		if response != nil && response.StatusCode != http.StatusOK {
			cause = http.StatusText(response.StatusCode)
		}
		note("%s: %s; trying again in %v", c.host, cause, wait.Round(time.Second))
		return wait
	}
	return c, nil
}

// who names the model that gave a completion, and its provider behind a router.
func (c *client) who(response completion) string {
	return c.secrets.Replace(strings.TrimSuffix(cmp.Or(response.Model, c.model)+" from "+response.Provider, " from "))
}

// complete asks for one chat completion.
func (c *client) complete(ctx context.Context, messages []model.Message, settings fields) (response completion, err error) {
	status, body, err := c.post(ctx, c.base+"/chat/completions", fields{"model": c.model, "messages": messages}.with(c.route).with(settings))
	if err != nil {
		return response, err
	}
	unreadable := json.Unmarshal(body, &response)
	failure := response.failure()
	switch {
	case failure != nil && failure.filtered():
		return completion{Choices: []alternative{{Finish: "content_filter"}}}, nil
	case status != http.StatusOK:
		return completion{}, c.explain(status, cmp.Or(failure, &fault{Message: string(body)}).Message)
	case failure != nil && failure.Code == float64(http.StatusBadRequest):
		return completion{}, c.explain(http.StatusBadRequest, failure.Message)
	case failure != nil:
		return completion{}, fmt.Errorf("%s sent an error in place of an answer (%s): see the server's log, or try again later", c.host, c.quote(failure.Message))
	case unreadable != nil || len(response.Choices) == 0:
		return completion{}, fmt.Errorf("%s sent no completion (%s): check that the address is that of an OpenAI-style API, which mostly ends in /v1", c.host, c.quote(string(body)))
	case c.served != "" && response.Model != "" && c.who(response) != c.served:
		return completion{}, fmt.Errorf("%s now answers as %q, not as %q, and a recording holds one model: serve the first again, or record afresh", c.host, c.who(response), c.served)
	}
	if err := response.checkLogProbs(); err != nil {
		return completion{}, fmt.Errorf("%s %w: mend the server, or record afresh with --samples N", c.host, err)
	}
	return response, nil
}

// post sends JSON, and tries again after a fault that may pass.
func (c *client) post(ctx context.Context, address string, content fields) (status int, body []byte, err error) {
	text, err := json.Marshal(content)
	if err != nil {
		return 0, nil, err
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, address, text)
	if err != nil {
		return 0, nil, err
	}
	if request.Header.Set("Content-Type", "application/json"); c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	// Reading the reply here makes one that breaks off a reason to try again.
	request.SetResponseHandler(func(response *http.Response) (err error) {
		body, err = io.ReadAll(io.LimitReader(response.Body, largestReply))
		return err
	})
	response, err := c.http.Do(request)
	if response != nil {
		defer response.Body.Close()
	}
	if ctx.Err() != nil {
		return 0, nil, ctx.Err()
	} else if err != nil {
		// The cause is not wrapped, as its address may hold a secret.
		said := err.Error()
		if network, ok := errors.AsType[*url.Error](err); ok {
			said = network.Err.Error()
		}
		return 0, nil, fmt.Errorf("no usable answer from %s (%s): check the address and the server, or raise --timeout", c.host, c.quote(said))
	}
	if retryable, _ := retryablehttp.DefaultRetryPolicy(ctx, response, nil); retryable { // the handler was not called
		body, _ = io.ReadAll(io.LimitReader(response.Body, largestReply)) // the status says enough
	}
	return response.StatusCode, body, nil
}

func (c *client) quote(said string) string {
	return fmt.Sprintf("%.400q", strings.TrimSpace(c.secrets.Replace(said)))
}

// explain words a status that is no success.
func (c *client) explain(status int, said string) error {
	switch said = c.quote(said); {
	case status/100 == 3:
		return fmt.Errorf("%s redirects to another address, which is never followed: give that one", c.host)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		// Some servers quote a part of the key here.
		return fmt.Errorf("%s answered %d %s: set %s to a key that may use %s", c.host, status, http.StatusText(status), keyVariable, c.model)
	case status == http.StatusNotFound && c.route != nil:
		return fmt.Errorf("%s answered 404 (%s): check the model's name, and set %s to one of its providers", c.host, said, providerVariable)
	case status == http.StatusNotFound:
		return fmt.Errorf("%s answered 404 (%s): check the model's name, and the address, which mostly ends in /v1", c.host, said)
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%s %w: %s", c.host, errRefused, said)
	case status == http.StatusTooManyRequests:
		return fmt.Errorf("%s keeps answering 429 (%s): check the quota, or lower --concurrency", c.host, said)
	}
	return fmt.Errorf("%s answered %d %s (%s): see the server's log", c.host, status, http.StatusText(status), said)
}
