package openai

import (
	"bytes"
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
	api "github.com/sashabaranov/go-openai"

	"beliefscope/recorder/model"
)

// The variable is the project's own, so that a key meant for one provider is
// never sent to another address by accident.
const keyVariable = "BELIEFSCOPE_API_KEY"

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
	api     *api.Client
	http    *retryablehttp.Client
	model   string
	host    string
	secrets *strings.Replacer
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
	c := &client{http: retryablehttp.NewClient(), model: name, host: address.Host, secrets: strings.NewReplacer(secrets...)}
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
	config := api.DefaultConfig(key)
	config.BaseURL, config.HTTPClient = opts.BaseURL, c
	c.api = api.NewClientWithConfig(config)
	return c, nil
}

type fieldsKey struct{}

// complete asks for one chat completion.
func (c *client) complete(ctx context.Context, messages []model.Message, settings fields) (api.ChatCompletionResponse, error) {
	request := api.ChatCompletionRequest{Model: c.model}
	for _, m := range messages {
		request.Messages = append(request.Messages, api.ChatCompletionMessage{Role: m.Role, Content: m.Content})
	}
	response, err := c.api.CreateChatCompletion(context.WithValue(ctx, fieldsKey{}, settings), request)
	if refusal, ok := errors.AsType[*api.APIError](err); ok && (refusal.Code == "content_filter" || refusal.Code == "invalid_prompt") {
		response.Choices, err = []api.ChatCompletionChoice{{FinishReason: api.FinishReasonContentFilter}}, nil
	}
	switch {
	case ctx.Err() != nil:
		return response, ctx.Err()
	case err != nil:
		return response, c.explain(err)
	case len(response.Choices) == 0:
		return response, fmt.Errorf("%s sent no completion: check that the address is that of an OpenAI-style API, which mostly ends in /v1", c.host)
	}
	return response, nil
}

// Do sends the library's request with the settings added, since its own type can
// hold neither a temperature of 0 nor the fields of local servers.
func (c *client) Do(request *http.Request) (*http.Response, error) {
	body := fields{}
	if err := json.NewDecoder(request.Body).Decode(&body); err != nil {
		return nil, err
	}
	text, err := json.Marshal(body.with(request.Context().Value(fieldsKey{}).(fields)))
	if err != nil {
		return nil, err
	}
	repeatable, err := retryablehttp.NewRequestWithContext(request.Context(), request.Method, request.URL.String(), text)
	if err != nil {
		return nil, err
	}
	repeatable.Header = request.Header
	// Reading the reply here makes one that breaks off a reason to try again.
	repeatable.SetResponseHandler(func(response *http.Response) error {
		defer response.Body.Close()
		reply, err := io.ReadAll(io.LimitReader(response.Body, largestReply))
		response.Body = io.NopCloser(bytes.NewReader(reply))
		return err
	})
	response, err := c.http.Do(repeatable)
	if err == nil && response.StatusCode/100 == 3 {
		return nil, errors.New("it redirects to another address, which is never followed: give that one")
	}
	return response, err
}

// explain words a failure without wrapping it, as the cause may hold a secret.
func (c *client) explain(err error) error {
	status, said := 0, err.Error()
	if other, ok := errors.AsType[*api.RequestError](err); ok {
		status, said = other.HTTPStatusCode, string(other.Body)
	} else if usual, ok := errors.AsType[*api.APIError](err); ok {
		status, said = usual.HTTPStatusCode, usual.Message
	} else if network, ok := errors.AsType[*url.Error](err); ok {
		if network.Timeout() {
			said = "timed out"
		} else {
			said = network.Err.Error()
		}
	}
	said = fmt.Sprintf("%.400q", strings.TrimSpace(c.secrets.Replace(said)))
	switch status {
	case 0:
		return fmt.Errorf("no usable answer from %s (%s): check the address and the server, or raise --timeout", c.host, said)
	case http.StatusUnauthorized, http.StatusForbidden:
		// Some servers quote a part of the key here.
		return fmt.Errorf("%s answered %d %s: set %s to a key that may use %s", c.host, status, http.StatusText(status), keyVariable, c.model)
	case http.StatusNotFound:
		return fmt.Errorf("%s answered 404 (%s): check the model's name, and the address, which mostly ends in /v1", c.host, said)
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return fmt.Errorf("%s %w: %s", c.host, errRefused, said)
	case http.StatusTooManyRequests:
		return fmt.Errorf("%s keeps answering 429 (%s): check the quota, or lower --concurrency", c.host, said)
	}
	return fmt.Errorf("%s answered %d %s (%s): see the server's log", c.host, status, http.StatusText(status), said)
}
