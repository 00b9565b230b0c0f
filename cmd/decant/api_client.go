package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"decant/problem"
)

const apiTokenVariable = "DECANT_TOKEN"

// apiClient calls a Decant server.
type apiClient struct{ server string }

func (c *apiClient) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.server, "server", "http://127.0.0.1:8080", "`URL` of the Decant server; the API token is $"+apiTokenVariable)
	allowVariables(flags, "server")
}

func (c *apiClient) url(path string) string {
	return strings.TrimRight(c.server, "/") + "/api/v1/" + path
}

func postAPI[Out, In any](ctx context.Context, c *apiClient, path string, in In) (Out, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return *new(Out), err
	}
	return callAPI[Out](ctx, c, http.MethodPost, path, body)
}

// callAPI returns the server's failures as problems of its own.
func callAPI[Out any](ctx context.Context, c *apiClient, method, path string, body []byte) (out Out, err error) {
	token := strings.TrimSpace(cmp.Or(os.Getenv(apiTokenVariable), os.Getenv(adminTokenVariable)))
	if token == "" {
		return out, problem.New(problem.Usage, "Set %s to an API token of the server.", apiTokenVariable)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url(path), bytes.NewReader(body))
	if err != nil || request.URL.Host == "" || request.URL.User != nil {
		return out, problem.New(problem.Usage, "--server must be a URL without a password, such as https://decant.example.com.")
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	// A redirect would take the secrets in the body to another place.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return out, problem.New(problem.Unavailable, "%s does not answer (%s). Check --server, and that Decant is running.", c.server, failed.Err).Because(err)
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(response.Body)
	if response.StatusCode < http.StatusMultipleChoices && decoder.Decode(&out) == nil {
		return out, nil
	}
	var reply struct {
		Error struct {
			problem.Error
			Problems problem.List `json:"problems"`
		} `json:"error"`
	}
	switch failure := &reply.Error; {
	case decoder.Decode(&reply) != nil || failure.Code == "":
		return out, problem.New(problem.Unavailable, "%s answered %s, and not as Decant's API does. Check --server.", c.server, response.Status)
	case failure.Code == problem.Unauthorized:
		return out, problem.New(problem.Unauthorized, "The server refused the token. Set %s to one that has not expired or been revoked.", apiTokenVariable)
	case len(failure.Problems) > 0:
		return out, failure.Problems
	default:
		return out, &failure.Error
	}
}
