package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

var client = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	if next.URL.Host == via[0].URL.Host && next.URL.Scheme == via[0].URL.Scheme {
		return nil
	}
	// Large files live on another host. The hub's own answer holds their
	// checksum, and the token is for the hub alone.
	if next.Method == http.MethodHead && next.Response.Header.Get("X-Linked-Etag") != "" {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Authorization")
	return nil
}}

// retryPause is the wait before the second try; later waits grow.
var retryPause = 500 * time.Millisecond

// patience is how long a connection may stay silent.
func patience() time.Duration {
	if seconds, err := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT")); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 86400)) * time.Second
	}
	return 30 * time.Second
}

// request hands a successful response, from byte offset on, to read. It tries
// again when the network or the server fails, but never after a refusal.
func (r *repository) request(ctx context.Context, method, address string, offset int64, read func(*http.Response) error) error {
	for try := 0; ; try++ {
		response, again, err := r.try(ctx, method, address, offset, read) //nolint:bodyclose // try has closed it
		if ctx.Err() != nil {
			return ctx.Err()
		}
		wait, retries := retryablehttp.DefaultBackoff(retryPause, time.Minute, try, response), 2
		limited := response != nil && response.StatusCode == http.StatusTooManyRequests
		if limited {
			retries = 12 // six minutes, as the hub counts requests over five
		}
		if !again || try >= retries || wait > 15*time.Minute {
			return err
		}
		if limited && r.progress != nil {
			fmt.Fprintf(r.progress, "The hub limits requests; trying again in %v. Setting HF_TOKEN raises the limit.\n", wait.Round(time.Second))
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

// try makes one request. Any response is returned closed, for its status and headers.
func (r *repository) try(ctx context.Context, method, address string, offset int64, read func(*http.Response) error) (response *http.Response, again bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	wait := patience()
	stall := time.AfterFunc(wait, func() { cancel(fmt.Errorf("no data for %v (HF_HUB_DOWNLOAD_TIMEOUT)", wait)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return response, false, fmt.Errorf("%w: check HF_ENDPOINT", err)
	}
	request.Header.Set("User-Agent", "beliefscope")
	request.Header.Set("Accept-Encoding", "identity")
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err = client.Do(request)
	if err != nil {
		return response, true, fmt.Errorf("cannot reach the hub (%w): check the network and HF_ENDPOINT, or give a folder", err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return response, false, fmt.Errorf("%s refused (%s): check the name; for a gated or private model, accept its licence on the hub and set HF_TOKEN", r.endpoint, response.Status)
	case status == http.StatusNotFound:
		return response, false, fmt.Errorf("no such folder here, and %s has no such model, revision or file (%s): check the spelling", r.endpoint, response.Status)
	case status >= 400:
		return response, status >= 500 || status == http.StatusTooManyRequests, fmt.Errorf("%s answered %s: try again later", r.endpoint, response.Status)
	}
	response.Body = watchedBody{response.Body, func() { stall.Reset(wait) }}
	return response, false, read(response)
}

// watchedBody reports each read, which shows that the connection is alive.
type watchedBody struct {
	io.ReadCloser
	alive func()
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.alive()
	return b.ReadCloser.Read(p)
}
