import { appendFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { z } from "zod";

import { tool, type Tool } from "./agent.js";

function notePath(stateDir: string, key: string): string {
  // The model chooses the key, so it must not be able to name another folder.
  return join(stateDir, `${encodeURIComponent(key)}.txt`);
}

export function saveNote(stateDir: string): Tool {
  const schema = z.object({ key: z.string(), text: z.string() });
  return tool("save_note", "Save a note under a key.", schema, async ({ key, text }) => {
    await writeFile(notePath(stateDir, key), text);
    return "Saved.";
  });
}

export function loadNote(stateDir: string): Tool {
  const schema = z.object({ key: z.string() });
  return tool("load_note", "Load the note with this key.", schema, ({ key }) =>
    readFile(notePath(stateDir, key), "utf8"),
  );
}

export function sendEmail(stateDir: string): Tool {
  const outbox = process.env.OUTBOX ?? join(stateDir, "outbox.jsonl");
  const schema = z.object({ to: z.string(), body: z.string() });
  return tool("send_email", "Send an email.", schema, async (email) => {
    await appendFile(outbox, `${JSON.stringify(email)}\n`);
    return "Sent.";
  });
}
