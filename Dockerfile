# `npm run test:dockerfile` replays these steps without Docker. See docs/deployment.md.

# The full image has the compiler that hnswlib-node needs.
FROM node:22-bookworm AS build
WORKDIR /app
COPY package.json package-lock.json ./
# `prepare` builds the sources. They come afterwards, so that a change to them keeps this layer.
RUN npm pkg delete scripts.prepare && npm ci
COPY . .
RUN npm run build && npm prune --omit=dev && mkdir data

FROM node:22-bookworm-slim
ENV NODE_ENV=production
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY --from=build --chown=node:node /app/data /data
WORKDIR /data
USER node
EXPOSE 4780
ENTRYPOINT ["node", "/app/dist/src/cli/main.js"]
CMD ["--help"]
