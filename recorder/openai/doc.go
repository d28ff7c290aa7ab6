// Package openai asks a model behind any server that speaks OpenAI's chat
// completions, such as vLLM, Ollama, llama.cpp or a hosted API.
//
// Such a model has no states to read or edit. Its option probabilities come from
// the log-probabilities that the server lists, or else from counting samples;
// [model.Info] says which. An option that the server does not list is bounded
// by those that it does, or sampled where that bound is loose.
//
// [Open] finds out with a few short requests what the server accepts. There is no
// default address. The key, if one is needed, is read from BELIEFSCOPE_API_KEY.
package openai
