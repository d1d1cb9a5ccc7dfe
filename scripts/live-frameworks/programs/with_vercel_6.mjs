// The story in the Vercel AI SDK 6.

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { NodeSDK } from "@opentelemetry/sdk-node";
import { ToolLoopAgent, tool } from "ai";
import { z } from "zod";

const sdk = new NodeSDK();
sdk.start();

const CONVERSATION = "conversation-1";
const model = createOpenAICompatible({ name: "scripted", baseURL: process.env.OPENAI_BASE_URL });
let review;

const reviewer = new ToolLoopAgent({
  model: model("reviewer"),
  instructions: "Review.",
  tools: {
    read_file: tool({ inputSchema: z.object({ path: z.string() }), execute: async () => "line.split(',')" }),
  },
  experimental_telemetry: { isEnabled: true, functionId: "reviewer" },
});

const lead = new ToolLoopAgent({
  model: model("lead"),
  instructions: "Delegate.",
  tools: {
    start_review: tool({
      inputSchema: z.object({ brief: z.string() }),
      execute: async ({ brief }) => {
        review = reviewer.generate({ prompt: brief });
        return "started";
      },
    }),
    collect_review: tool({ inputSchema: z.object({}), execute: async () => (await review).text }),
  },
  experimental_telemetry: { isEnabled: true, functionId: "lead", metadata: { sessionId: CONVERSATION } },
});

const messages = [];
for (const turn of process.argv.slice(2)) {
  messages.push({ role: "user", content: turn });
  const result = await lead.generate({ messages });
  messages.push(...result.response.messages);
}
await sdk.shutdown();
